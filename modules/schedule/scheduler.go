package schedule

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-co-op/gocron/v2"

	"github.com/ebb/ebb/events"
)

// A Scheduler fires an application's jobs. It is provided by [Module] and by
// [Add], and is safe for concurrent use.
type Scheduler struct {
	location *time.Location
	paused   atomic.Bool

	mu      sync.Mutex // guards the fields below
	runners []*runner
	timers  []gocron.Scheduler // one for each runner; none unless the application is running
	closing bool
}

func newScheduler(cfg ownConfig) (*Scheduler, error) {
	location, err := Config(cfg).location()
	if err != nil {
		return nil, err
	}
	scheduler := &Scheduler{location: location}
	scheduler.paused.Store(cfg.Paused)
	return scheduler, nil
}

// Pause skips every run that falls due until Resume. It neither cancels nor
// waits for a run in progress, and does not hold back [Job.RunOnClose].
func (s *Scheduler) Pause() { s.paused.Store(true) }

// Resume lets each job run at its next due time. Skipped runs are not made up.
func (s *Scheduler) Resume() { s.paused.Store(false) }

// Paused reports whether jobs are paused.
func (s *Scheduler) Paused() bool { return s.paused.Load() }

func (s *Scheduler) add(r *runner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runners = append(s.runners, r)
}

func (s *Scheduler) onStarted(ctx context.Context, _ events.ContextStarted) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil || s.closing {
		return nil // the start has failed or was interrupted
	}
	for _, r := range s.runners {
		timer, err := r.arm()
		if err != nil {
			return fmt.Errorf("schedule: job %s: %w", r.job.Name, err)
		}
		s.timers = append(s.timers, timer)
	}
	return nil
}

func (s *Scheduler) onClosing(context.Context, events.ContextClosed) error {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	return s.halt()
}

// halt ends the timers. No run is fired after it returns.
func (s *Scheduler) halt() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, timer := range s.timers {
		err = errors.Join(err, timer.Shutdown())
	}
	s.timers = nil
	return err
}
