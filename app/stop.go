package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/fx/fxevent"
	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/step"
)

// Stop stops the components, users first, publishes ContextStopped and returns
// the failures joined. It disposes nothing and leaves tasks running; Start may
// follow, and Close must. It has the same budget as Close, and ctx limits only
// the caller's wait.
//
// A [Supervised] Run that ignores its context is ended by the component's Stop
// or Shutdown method. One that only Close or a cleanup would end is given up on.
//
// Stop waits for a Start or Stop in progress. On an application that is not
// running it does nothing, and on a closed one it returns [ErrClosed].
func (a *App) Stop(ctx context.Context) error {
	t, err := a.enter(ctx, "stop", StateStopping, func(s State) bool { return s == StateRunning })
	if t == nil {
		return err
	}
	result := make(chan error, 1)
	go func() {
		err := a.stop(t.ctx)
		failure := step.Unless(err, a.interrupted)
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.state >= StateClosing || ctx.Err() != nil {
			a.addFailure(failure) // the close took over, or the caller has left
		}
		a.leave(t, StateStopped)
		result <- err
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
	}
	a.mu.Lock() // so that the result is either here or left to the close
	defer a.mu.Unlock()
	if len(result) > 0 {
		return <-result
	}
	return fmt.Errorf("app: still stopping: %w", context.Cause(ctx))
}

func (a *App) stop(ctx context.Context) error {
	began, p := time.Now(), a.parts()
	budget := step.NewBudget(p.steps.CloseTimeout)
	err := p.graph.Stop(ctx)
	if ctx.Err() != nil {
		return err
	}
	p.fxLog.Event(&fxevent.Stopped{Err: err})
	a.inform("stopped", zap.Duration("took", rounded(time.Since(began))))
	return errors.Join(err, announceWithin(context.WithoutCancel(ctx), p, budget, events.ContextStopped{}))
}
