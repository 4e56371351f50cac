package app

import (
	"context"

	"github.com/ebb/ebb/internal/step"
)

// Code that an application runs must not wait for that application, which is
// waiting for it. Such code is known by its context or by its goroutine.

// appKey marks the contexts that one application hands out. With no
// application, it marks those of any.
type appKey struct{ app *App }

func (a *App) mark(ctx context.Context) context.Context {
	return context.WithValue(context.WithValue(ctx, appKey{}, true), appKey{a}, true)
}

func (a *App) marked(ctx context.Context) bool { return ctx.Value(appKey{a}) != nil }

// caller is where a call to one of an application's methods comes from.
type caller int

const (
	outside caller = iota
	insideAnother
	inside
)

func (a *App) callerOf(ctx context.Context) caller {
	if a.marked(ctx) {
		return inside
	}
	call := step.Current()
	switch {
	case call != nil && a.marked(call.Context()), a.State() != StateNew && a.parts().bus.Delivering():
		return inside
	case call != nil || ctx.Value(appKey{}) != nil:
		return insideAnother
	}
	return outside
}
