package health

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/modules/internal/contain"
)

type outcome string

const (
	passed   outcome = "ok"
	failed   outcome = "failed"
	timedOut outcome = "timed out"
)

type check struct {
	name   string
	fn     func(context.Context) error
	latest *call // written under readiness.mu
}

func (c *check) Start(context.Context) error { return nil }

// Stop awaits a call in progress. Readiness has stopped, so no other will begin.
func (c *check) Stop(ctx context.Context) error {
	if c.latest == nil || c.latest.hasReturned() {
		return nil
	}
	select {
	case <-c.latest.returned:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the check %q has not returned: %w", c.name, ctx.Err())
	}
}

// call is one run of a check, shared by the probes that arrive during it.
type call struct {
	returned chan struct{} // closed when the function has returned
	decided  chan struct{} // closed after outcome is set, which the timeout does not delay
	outcome  outcome
}

// begin returns the call in progress, or makes a new one. A check that hangs
// therefore costs one goroutine, however often it is probed.
func (c *check) begin(ctx context.Context, timeout time.Duration, log *zap.Logger) *call {
	previous := passed
	if c.latest != nil {
		if !c.latest.hasReturned() {
			return c.latest
		}
		previous = c.latest.outcome
	}
	call := &call{returned: make(chan struct{}), decided: make(chan struct{})}
	c.latest = call
	go func() {
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		decide := func(err error) {
			call.outcome = outcomeOf(limited, err)
			if call.outcome != previous && ctx.Err() == nil {
				logChange(log.With(zap.String("check", c.name)), err)
			}
		}
		result := make(chan error, 1)
		go contain.Call(limited, c.fn, func(err error) { result <- err })
		select {
		case err := <-result:
			decide(err)
			close(call.returned) // first, so that the next probe cannot join a finished call
			close(call.decided)
		case <-limited.Done():
			decide(limited.Err())
			close(call.decided)
			<-result //nolint:errcheck // too late to matter
			close(call.returned)
		}
	}()
	return call
}

func outcomeOf(ctx context.Context, err error) outcome {
	switch {
	case err == nil:
		return passed
	case ctx.Err() != nil:
		return timedOut
	default:
		return failed
	}
}

func logChange(log *zap.Logger, err error) {
	if err != nil {
		log.Warn("check failed", zap.Error(err))
	} else {
		log.Info("check passes again")
	}
}

func (c *call) hasReturned() bool {
	select {
	case <-c.returned:
		return true
	default:
		return false
	}
}

func (c *call) await(ctx context.Context) outcome {
	select {
	case <-c.decided:
		return c.outcome
	case <-ctx.Done():
		return timedOut
	}
}
