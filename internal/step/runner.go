package step

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
)

// slowAfter is how long a step runs before the log names it.
const slowAfter = 3 * time.Second

// Runner waits for steps and logs them.
type Runner struct {
	Log *zap.Logger
	// CloseTimeout is the budget of the close that follows a failed start.
	CloseTimeout time.Duration
	// Ended, if not nil, is told when the wait for a step is over.
	Ended func(Progress, error)
}

// Within runs a step of a close and returns no later than share from now. The
// step's context ends a little earlier; overran reports that it did.
func (r Runner) Within(ctx context.Context, share time.Duration, label Label, fn func(context.Context) error) (overran bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, share-grace(share))
	defer cancel()
	_, err = r.await(ctx, Go(ctx, label, fn, nil), func() time.Duration { return grace(share) })
	return ctx.Err() != nil, err
}

// Await waits up to share for a call that has been asked to end.
func (r Runner) Await(share time.Duration, c *Call) error {
	c.mu.Lock()
	c.awaited, c.since = true, time.Now()
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), share-grace(share))
	defer cancel()
	_, err := r.await(ctx, c, func() time.Duration { return grace(share) })
	return err
}

// Attempt waits for a step of a start. Once ctx has ended, the step has a
// short while to return. It reports whether the step succeeded in that time,
// and any error that is news: one that only echoes the cancellation is not.
func (r Runner) Attempt(ctx context.Context, c *Call) (ok bool, err error) {
	began := time.Now()
	overdue, err := r.await(ctx, c, func() time.Duration { return r.patience(ctx, began) })
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	switch {
	case err == nil && overdue && timedOut:
		return true, &Error{Label: c.progress().Label, Err: context.Cause(ctx)}
	case err == nil:
		return true, nil
	case ctx.Err() != nil && !timedOut:
		return false, Unless(err, context.Canceled, context.Cause(ctx))
	}
	return false, err
}

// patience is how long an interrupted start waits for a step. It is short
// when somebody is waiting for the process to go, and longer when another
// step failed, since a step that finishes can be closed in order.
func (r Runner) patience(ctx context.Context, began time.Time) time.Duration {
	if _, failed := errors.AsType[*Error](context.Cause(ctx)); failed {
		return r.CloseTimeout / 5
	}
	patience := min(r.CloseTimeout/10, time.Second)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		patience = min(patience, max(time.Since(began)/10, 100*time.Millisecond))
	}
	return patience
}

// await returns when c has ended, or gives it up once ctx has been over for
// the grace. Overdue reports that ctx ended first.
func (r Runner) await(ctx context.Context, c *Call, grace func() time.Duration) (overdue bool, err error) {
	if r.Ended != nil {
		defer func() { r.Ended(c.progress(), err) }()
	}

	slow := time.NewTimer(slowAfter)
	defer slow.Stop()
	var (
		ended    = ctx.Done()
		giveUp   <-chan time.Time
		lastDump uint64
	)
	for {
		select {
		case <-c.done:
			r.Finished(c, c.err)
			return giveUp != nil, c.err
		case <-slow.C:
			slow.Reset(r.warnIfSlow(c.progress()))
		case <-ended:
			ended, giveUp, lastDump = nil, time.After(grace()), dumps.taken.Load()
		case <-giveUp:
			if c.abandon() {
				p := c.progress()
				return true, &Error{Label: p.Label, Err: &givenUpError{after: time.Since(p.Since), stack: c.stack(lastDump)}}
			}
		}
	}
}

// warnIfSlow returns when to look again.
func (r Runner) warnIfSlow(p Progress) time.Duration {
	running := time.Since(p.Since)
	if p.Label == (Label{}) {
		return slowAfter
	}
	if running < slowAfter {
		return slowAfter - running
	}
	r.Log.Warn("still waiting", zap.String("step", p.Action), zap.String("component", p.Subject), zap.Duration("for", running.Round(time.Second)))
	return running
}

// Finished logs, at debug level, the end of what c is labelled as doing. The
// error's text is left for the one report of the failure.
func (r Runner) Finished(c *Call, err error) {
	if r.Log.Core().Enabled(zap.DebugLevel) {
		p := c.progress()
		r.Log.Debug(p.Action, zap.String("component", p.Subject), zap.Duration("took", time.Since(p.Since)), zap.Bool("ok", err == nil))
	}
}
