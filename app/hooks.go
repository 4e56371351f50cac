package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ebb/ebb/internal/step"
)

type shutdownHook struct {
	name string
	run  func(context.Context) error
}

// AddShutdownHook has fn run during the close, after the tasks have ended and
// before any component closes. Hooks run concurrently, and their errors join
// the result. Remove takes the hook back if it has not begun, and does not
// block. Once closing has begun, AddShutdownHook returns [ErrClosed].
func (a *App) AddShutdownHook(name string, fn func(context.Context) error) (remove func(), err error) {
	if fn == nil {
		return func() {}, fmt.Errorf("app: shutdown hook %q is nil", name)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.state >= StateClosing {
		return func() {}, fmt.Errorf("app: cannot add shutdown hook %q: %w", name, ErrClosed)
	}
	hook := &shutdownHook{name: name, run: fn}
	a.hooks = append(a.hooks, hook)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.hooks = slices.DeleteFunc(a.hooks, func(h *shutdownHook) bool { return h == hook })
	}, nil
}

func (a *App) runShutdownHooks(ctx context.Context, p *parts, budget step.Budget) error {
	a.mu.Lock()
	hooks := a.hooks
	a.hooks = nil
	a.mu.Unlock()

	share := budget.Share(laterSteps, 0)
	return concurrently(hooks, func(h *shutdownHook) error {
		_, err := p.steps.Within(ctx, share, step.Label{Action: "shutdown hook", Subject: h.name}, h.run)
		return err
	})
}

// concurrently calls fn for all items at once, and joins the errors in order.
func concurrently[T any](items []T, fn func(T) error) error {
	errs := make([]error, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { errs[i] = fn(item) })
	}
	running.Wait()
	return errors.Join(errs...)
}
