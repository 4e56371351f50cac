package schedule

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/go-co-op/gocron/v2"
	"go.uber.org/zap"

	"github.com/ebb/ebb/modules/internal/contain"
	"github.com/ebb/ebb/modules/pool"
)

// A runner is the component of one job. It depends on what the job uses, and
// runs it on a pool of its own, which knows how to drain.
type runner struct {
	job       Job
	times     timetable
	run       func(context.Context) error
	scheduler *Scheduler
	log       *zap.Logger

	runs       *pool.Pool // from Start to Stop
	inProgress atomic.Int64
	armed      atomic.Bool // the application's start has succeeded
}

func newRunner(job Job, run func(context.Context) error, scheduler *Scheduler, log *zap.Logger) (*runner, error) {
	times, err := job.timetable(scheduler.location)
	if err != nil {
		return nil, err
	}
	job.Concurrency = max(job.Concurrency, 1)
	r := &runner{job: job, times: times, run: run, scheduler: scheduler, log: log.With(zap.String("job", job.Name))}
	scheduler.add(r)
	return r, nil
}

func (r *runner) newPool(ctx context.Context) (*pool.Pool, error) {
	return pool.New(ctx, pool.Config{Workers: r.job.Concurrency, Queue: r.job.Concurrency}, zap.NewNop())
}

func (r *runner) Start(ctx context.Context) (err error) {
	r.runs, err = r.newPool(ctx)
	return err
}

// arm sets the job's timer going. gocron only tells the time: it would cancel a
// run's context at once on shutdown.
func (r *runner) arm() (gocron.Scheduler, error) {
	timer, err := gocron.NewScheduler(gocron.WithLocation(r.times.location))
	if err != nil {
		return nil, err
	}
	if _, err := timer.NewJob(r.times.definition, gocron.NewTask(r.fire),
		gocron.WithDaylightSavingsTimePolicy(gocron.DaylightSavingsTimeRunAfterTransition)); err != nil {
		return nil, errors.Join(err, timer.Shutdown())
	}
	r.armed.Store(true)
	timer.Start()
	return timer, nil
}

// fire begins a run, unless paused or too many are in progress. It does not block.
func (r *runner) fire() {
	if r.scheduler.Paused() {
		return
	}
	if r.inProgress.Add(1) > int64(r.job.Concurrency) || r.runs.TrySubmit(r.runCounted) != nil {
		r.inProgress.Add(-1)
		r.log.Debug("run skipped: an earlier one is still in progress")
	}
}

func (r *runner) runCounted(ctx context.Context) error {
	defer r.inProgress.Add(-1)
	contain.Call(ctx, r.run, func(err error) {
		if err != nil {
			r.log.Error("job failed", zap.Error(err))
		}
	})
	return nil
}

func (r *runner) Stop(ctx context.Context) error {
	lastRunDue := r.armed.Swap(false) && r.job.RunOnClose
	err := errors.Join(r.scheduler.halt(), r.finishRuns(ctx, lastRunDue))
	if err != nil {
		return fmt.Errorf("job %s: %w", r.job.Name, err)
	}
	return nil
}

func (r *runner) finishRuns(ctx context.Context, lastRunDue bool) error {
	err := r.drain(ctx, r.runs)
	switch {
	case !lastRunDue:
		return err
	case ctx.Err() != nil:
		return errors.Join(err, errors.New("no time was left for the last run"))
	}
	return errors.Join(err, r.runLast(ctx))
}

// drain closes one of the job's pools, and words a timeout in terms of runs.
func (r *runner) drain(ctx context.Context, runs *pool.Pool) error {
	err := runs.Close(ctx)
	left, ok := errors.AsType[*pool.UnfinishedError](err)
	if !ok {
		return err
	}
	if runs == r.runs {
		r.inProgress.Add(-int64(len(left.Unstarted)))
	}
	outcome := "was cancelled"
	if runs.Await(ctx) != nil {
		outcome = "was cancelled and has not returned"
	}
	return fmt.Errorf("a run did not finish in time and %s: %w", outcome, left.Unwrap())
}

// runLast returns the run's failure and does not just log it: no later run will
// make up for this one.
func (r *runner) runLast(ctx context.Context) error {
	last, err := r.newPool(ctx)
	if err != nil {
		return err
	}
	result := make(chan error, 1)
	err = last.TrySubmit(func(ctx context.Context) error {
		contain.Call(ctx, r.run, func(err error) { result <- err })
		return nil
	})
	err = errors.Join(err, r.drain(ctx, last))
	if len(result) > 0 {
		err = errors.Join(err, <-result)
	}
	if err != nil {
		return fmt.Errorf("last run: %w", err)
	}
	return nil
}
