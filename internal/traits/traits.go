// Package traits reads from a built value how it is started and closed, and
// whether that is its constructor's business at all.
package traits

import (
	"context"
	"io"
	"reflect"

	"github.com/ebb/ebb/internal/logging"
	"github.com/ebb/ebb/lifecycle"
)

type (
	starter       interface{ Start(context.Context) error }
	stopper       interface{ Stop(context.Context) error }
	shutdowner    interface{ Shutdown(context.Context) error }
	contextCloser interface{ Close(context.Context) error }
	quietCloser   interface{ Close() }
)

// method is one life-cycle method that a value may have.
type method struct {
	name     string
	shown    string
	has      reflect.Type
	bind     func(value any) func(context.Context) error
	graceful bool // it takes a context, and may be forced when that ends
	endsRun  bool
}

func methodOf[T any](name string, call func(T, context.Context) error) *method {
	return &method{
		name: name, shown: name + "(ctx)", has: reflect.TypeFor[T](), graceful: true,
		bind: func(value any) func(context.Context) error {
			return func(ctx context.Context) error { return call(value.(T), ctx) }
		},
	}
}

func abruptMethodOf[T any](name string, call func(T) error) *method {
	m := methodOf(name, func(value T, _ context.Context) error { return call(value) })
	m.shown, m.graceful = name+"()", false
	return m
}

func (m *method) endingRun() *method {
	m.endsRun = true
	return m
}

var (
	start    = methodOf("Start", starter.Start)
	run      = methodOf("Run", lifecycle.Runner.Run)
	stop     = methodOf("Stop", stopper.Stop).endingRun()
	closeNow = abruptMethodOf("Close", io.Closer.Close)

	// disposers are in order of preference.
	disposers = []*method{
		methodOf("Dispose", lifecycle.Disposable.Dispose),
		methodOf("Shutdown", shutdowner.Shutdown).endingRun(),
		methodOf("Close", contextCloser.Close),
		closeNow,
		abruptMethodOf("Close", func(c quietCloser) error { c.Close(); return nil }),
		stop,
		abruptMethodOf("Sync", logging.Sync),
	}
)

func (m *method) on(t reflect.Type) bool { return t.AssignableTo(m.has) }

// Traits are the life-cycle methods to call on a value. Nil means none.
type Traits struct {
	start, run, stop, dispose, force *method

	// unset is not nil if dispose comes from an embedded field that was nil when
	// the constructor returned. It holds what that constructor was given.
	unset *Claim
}

// Of returns the traits that a value of type t has if it borrows nothing.
func Of(t reflect.Type, supervised bool) Traits {
	return choose(t, supervised, func(*method) bool { return true })
}

func choose(t reflect.Type, supervised bool, owns func(*method) bool) (traits Traits) {
	if t.NumMethod() == 0 {
		return traits
	}
	pick := func(m *method) *method {
		if m.on(t) && owns(m) {
			return m
		}
		return nil
	}
	component := start.on(t) && stop.on(t)
	if component {
		traits.start, traits.stop = pick(start), pick(stop)
	}
	if supervised {
		if traits.run = pick(run); !run.on(t) {
			// With no Run, it is Start that blocks.
			traits.start, traits.run = nil, pick(start)
		} else if !component {
			traits.start = pick(start)
		}
	}
	for _, m := range disposers {
		if (m != stop || !component) && pick(m) != nil {
			traits.dispose = m
			break
		}
	}
	if traits.run != nil && !component && traits.dispose != stop {
		traits.stop = pick(stop) // Run may need it to return
	}
	if traits.dispose != nil && traits.dispose.graceful {
		traits.force = pick(closeNow)
	}
	return traits
}

// Runs reports whether there is a loop to supervise.
func (t Traits) Runs() bool { return t.run != nil }

// WithoutDispose is for a value whose constructor returned a cleanup.
func (t Traits) WithoutDispose() Traits {
	if t.run != nil && t.dispose == stop {
		t.stop = stop
	}
	t.dispose, t.force, t.unset = nil, nil, nil
	return t
}

// OnlyRun is for a value that something else closes, such as an OnStop hook.
func (t Traits) OnlyRun() Traits { return Traits{run: t.run} }

// Closers names the steps that close the value, in order.
func (t Traits) Closers() (names []string) {
	if t.run != nil {
		names = append(names, "cancel "+t.run.shown)
	}
	for _, m := range []*method{t.stop, t.dispose} {
		if m != nil {
			names = append(names, m.shown)
		}
	}
	return names
}

// Hook binds the traits to a value.
func (t Traits) Hook(value any) lifecycle.Hook {
	bind := func(m *method) func(context.Context) error {
		if m == nil {
			return nil
		}
		call := m.bind(value)
		if t.unset == nil || m != t.dispose && m != t.force {
			return call
		}
		return func(ctx context.Context) error {
			if !t.unset.setSince(reflect.ValueOf(value), m) {
				return nil
			}
			return call(ctx)
		}
	}
	return lifecycle.Hook{
		Start:          bind(t.start),
		Run:            bind(t.run),
		Stop:           bind(t.stop),
		Dispose:        bind(t.dispose),
		DisposeEndsRun: t.dispose != nil && t.dispose.endsRun,
		Force:          bind(t.force),
	}
}
