package servingtest

import (
	"context"
	"testing"

	"go.uber.org/zap/zaptest"

	"github.com/ebb/ebb/app"
)

// New returns an application that is expected to fail. It logs to the test and
// closes with it.
func New(t testing.TB, opts ...app.Option) *app.App {
	a := app.New(app.WithLogger(zaptest.NewLogger(t)), app.Options(opts...))
	t.Cleanup(func() { _ = a.Close(context.Background()) })
	return a
}

// Close closes a in a goroutine and delivers the error.
func Close(a *app.App) <-chan error {
	return Async(func() error { return a.Close(context.Background()) })
}

// Hooks is a component made of functions, any of which may be nil.
type Hooks struct{ OnStart, OnStop func() }

// Start calls OnStart.
func (h *Hooks) Start(context.Context) error { return call(h.OnStart) }

// Stop calls OnStop.
func (h *Hooks) Stop(context.Context) error { return call(h.OnStop) }

// Closer is a component with nothing to start.
type Closer struct{ OnClose func() }

// Close calls OnClose.
func (c *Closer) Close() error { return call(c.OnClose) }

func call(fn func()) error {
	if fn != nil {
		fn()
	}
	return nil
}
