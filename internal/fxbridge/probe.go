// Package fxbridge finds out what opaque fx options hold, and stands in for
// the parts of fx that ebb replaces: its Lifecycle, Shutdowner and events.
package fxbridge

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/step"
)

// Stated is what fx options say about the application as a whole.
type Stated struct {
	// StartTimeout and StopTimeout are not positive unless stated.
	StartTimeout, StopTimeout time.Duration
	// Errors are those of fx.Error and of misplaced options.
	Errors []error
}

var errProbe = errors.New("probe")

// Probe applies the options to an fx application that is made to fail before
// it provides anything. It runs none of the user's functions.
func Probe(user []fx.Option) (stated Stated) {
	unstated := []fx.Option{fx.StartTimeout(-1), fx.StopTimeout(-1), fx.Error(errProbe)}
	err := guarded(func() {
		probe := fx.New(slices.Concat(unstated, user, silenced(fxevent.NopLogger))...)
		stated.StartTimeout, stated.StopTimeout = probe.StartTimeout(), probe.StopTimeout()
		stated.Errors = branches(probe.Err())[1:]
	})
	if err != nil {
		stated.Errors = []error{err}
	}
	return stated
}

// silenced sends every event to log and builds no logger of the user's: a
// decorator at the root is found before a module's own logger.
func silenced(log fxevent.Logger) []fx.Option {
	return []fx.Option{
		fx.Logger(discard{}),
		fx.NopLogger,
		fx.Decorate(func() fxevent.Logger { return log }),
	}
}

// discard takes the place of the console that fx falls back on.
type discard struct{}

func (discard) Printf(string, ...any) {}

// guarded turns fx's panic at a nil option into an error.
func guarded(fn func()) (err error) {
	label := step.Label{Action: "read", Subject: "the options in app.Fx"}
	call := step.Go(context.Background(), label, func(context.Context) error { fn(); return nil }, func(failure error, _ bool) { err = failure })
	<-call.Done()
	return err
}

func branches(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // only the top level is wanted
		return joined.Unwrap()
	}
	return []error{err}
}
