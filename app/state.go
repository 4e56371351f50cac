package app

import (
	"context"
	"fmt"

	"github.com/ebb/ebb/lifecycle"
)

// State is where an application is in its life.
//
//	New → Starting → Running → Stopping → Stopped
//	         ↑_______________________________↓
//
// From any of those it goes to Closing, and then to Closed for good.
type State int

// The states, in the order in which they are first reached.
const (
	StateNew State = iota
	StateStarting
	StateRunning
	StateStopping
	StateStopped
	StateClosing
	StateClosed
)

func (s State) String() string {
	names := [...]string{"new", "starting", "running", "stopping", "stopped", "closing", "closed"}
	if s < 0 || int(s) >= len(names) {
		return fmt.Sprintf("State(%d)", int(s))
	}
	return names[s]
}

// ErrClosed is in the error of a call that came after closing had begun, or
// that the close cut short.
var ErrClosed = lifecycle.ErrClosed

// interruptedError is the cause with which a close cancels a start or a stop.
// Each application has its own, since to another it is a failure like any.
type interruptedError struct{ app *App }

func (interruptedError) Error() string { return "app: interrupted, because the application is closing" }
func (interruptedError) Is(target error) bool {
	return target == ErrClosed || target == context.Canceled
}

// State returns the current state. It does not block.
func (a *App) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state
}

// transition is a start or a stop in progress. There is one at a time, and a
// close interrupts it and waits for it.
type transition struct {
	ctx       context.Context
	interrupt context.CancelCauseFunc
	done      chan struct{}
}

// enter waits for any other transition, and begins one in state during if the
// application is then in a state that needs it. Otherwise it returns nil.
func (a *App) enter(ctx context.Context, verb string, during State, needed func(State) bool) (*transition, error) {
	for {
		a.mu.Lock()
		state, other := a.state, a.transition
		if state < StateClosing && other == nil && needed(state) {
			defer a.mu.Unlock()
			if a.state = during; during == StateStopping {
				ctx = context.WithoutCancel(ctx) // only a close may cut a stop short
			}
			return a.beginTransition(ctx), nil
		}
		a.mu.Unlock()

		switch {
		case state >= StateClosing:
			return nil, fmt.Errorf("app: cannot %s: %w", verb, ErrClosed)
		case other == nil:
			return nil, nil
		case a.callerOf(ctx) == inside:
			return nil, fmt.Errorf("app: cannot %s from the application's own code while it is %v; to end it, call Shutdown", verb, state)
		}
		select {
		case <-other.done:
		case <-ctx.Done():
			return nil, fmt.Errorf("app: waiting to %s: %w", verb, context.Cause(ctx))
		}
	}
}

// beginTransition requires mu.
func (a *App) beginTransition(ctx context.Context) *transition {
	t := &transition{done: make(chan struct{})}
	t.ctx, t.interrupt = context.WithCancelCause(a.mark(ctx))
	a.transition = t
	return t
}

// leave ends the transition in state next, unless the application is closing.
// It requires mu.
func (a *App) leave(t *transition, next State) {
	if a.state < StateClosing {
		a.state = next
	}
	a.transition = nil
	t.interrupt(nil)
	close(t.done)
}
