package fxbridge

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
)

// Log sends the user's fx logger the events that fx would have sent from its
// own Start and Stop. Until it is connected, it drops them.
type Log struct {
	// Relay runs a write so that a blocked logger cannot hold up the caller.
	Relay func(write func())

	logger atomic.Pointer[fxevent.Logger]
	muted  atomic.Bool
}

// connect takes the root's logger, which is nil if the options have none.
func (l *Log) connect(logger fxevent.Logger) {
	if logger == fxevent.NopLogger {
		l.muted.Store(true)
	} else if logger != nil {
		l.logger.Store(&logger)
	}
}

// Muted reports whether the user asked for fx.NopLogger.
func (l *Log) Muted() bool { return l.muted.Load() }

// Event logs one event. A logger that panics loses it, and stops nothing.
func (l *Log) Event(event fxevent.Event) {
	if logger := l.logger.Load(); logger != nil {
		l.Relay(func() {
			defer func() { _ = recover() }()
			(*logger).LogEvent(event)
		})
	}
}

func (l *Log) onStart(h Appended) func(context.Context) error {
	return l.announced(h, h.OnStart, "onStartName",
		func(name, caller string) fxevent.Event {
			return &fxevent.OnStartExecuting{FunctionName: name, CallerName: caller}
		},
		func(name, caller string, took time.Duration, err error) fxevent.Event {
			return &fxevent.OnStartExecuted{FunctionName: name, CallerName: caller, Runtime: took, Err: err}
		})
}

func (l *Log) onStop(h Appended) func(context.Context) error {
	return l.announced(h, h.OnStop, "onStopName",
		func(name, caller string) fxevent.Event {
			return &fxevent.OnStopExecuting{FunctionName: name, CallerName: caller}
		},
		func(name, caller string, took time.Duration, err error) fxevent.Event {
			return &fxevent.OnStopExecuted{FunctionName: name, CallerName: caller, Runtime: took, Err: err}
		})
}

func (l *Log) announced(
	h Appended, fn func(context.Context) error, nameField string,
	before func(name, caller string) fxevent.Event,
	after func(name, caller string, took time.Duration, err error) fxevent.Event,
) func(context.Context) error {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context) error {
		if l.logger.Load() == nil {
			return fn(ctx)
		}
		name, caller := hookName(h.Hook, fn, nameField), h.Caller.Frame().Function
		l.Event(before(name, caller))
		began := time.Now()
		err := fn(ctx)
		l.Event(after(name, caller, time.Since(began), err))
		return err
	}
}

// hookName prefers the name that fx.StartHook and fx.StopHook keep of the
// function that they wrap.
func hookName(hook fx.Hook, fn func(context.Context) error, field string) string {
	if kept := reflect.ValueOf(hook).FieldByName(field); kept.IsValid() && kept.String() != "" {
		return kept.String()
	}
	return funcName(fn)
}
