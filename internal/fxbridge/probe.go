package fxbridge

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/signature"
)

// Stated is what fx options say about the application as a whole.
type Stated struct {
	// StartTimeout and StopTimeout are not positive unless stated.
	StartTimeout, StopTimeout time.Duration
	// Errors are those of fx.Error and of misplaced options.
	Errors []error
}

// Probe applies the settings among the options to an empty fx application. It
// runs none of the user's functions.
func Probe(user []fx.Option) Stated {
	if errLayout != nil {
		return Stated{Errors: []error{errLayout}}
	}
	stated := settings(user)
	if len(stated) == 0 {
		return Stated{}
	}
	probe := fx.New(slices.Concat([]fx.Option{fx.StartTimeout(-1), fx.StopTimeout(-1)}, stated, []fx.Option{quiet})...)
	return Stated{StartTimeout: probe.StartTimeout(), StopTimeout: probe.StopTimeout(), Errors: branches(probe.Err())}
}

// settings returns the options that hold no function, in their modules.
func settings(options []fx.Option) (kept []fx.Option) {
	for option := range flatten(options) {
		switch t := reflect.TypeOf(option); {
		case t == nil:
			kept = append(kept, fx.Error(errors.New("app.Fx: an option inside fx.Options or fx.Module is nil")))
		case t == moduleType:
			if inner := settings(*open(option).options()); len(inner) > 0 {
				kept = append(kept, fx.Module("", inner...))
			}
		case t == withLoggerType:
			if err := checkLogger(open(option).constructor()); err != nil {
				kept = append(kept, fx.Error(fmt.Errorf("fx.WithLogger: %w", err)))
			}
		case !holdsFunctions(t):
			kept = append(kept, option)
		}
	}
	return kept
}

// checkLogger makes sure that a constructor gives a logger, or dig would find
// the router in its place.
func checkLogger(constructor any) error {
	fn, err := signature.Read(constructor)
	if err == nil && !slices.Contains(fn.Outputs, signature.Output{Key: loggerKey}) {
		return fmt.Errorf("%v must return an fxevent.Logger", fn.Origin)
	}
	return err
}

// quiet takes the place of the console that fx falls back on.
var quiet = fx.Logger(discard{})

type discard struct{}

func (discard) Printf(string, ...any) {}

func branches(err error) []error {
	switch joined := err.(type) { //nolint:errorlint // only the top level is wanted
	case nil:
		return nil
	case interface{ Unwrap() []error }:
		return joined.Unwrap()
	}
	return []error{err}
}
