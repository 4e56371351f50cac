package fxbridge

import (
	"fmt"
	"reflect"

	"go.uber.org/fx"
)

// Shutdowner is an fx.Shutdowner that calls a function with nil, or with an
// error that carries the fx.ExitCode.
type Shutdowner func(cause error)

var exitCodeType = reflect.TypeOf(fx.ExitCode(0))

// Shutdown never fails.
func (shutdown Shutdowner) Shutdown(options ...fx.ShutdownOption) error {
	var code exitCode
	for _, option := range options {
		if reflect.TypeOf(option) == exitCodeType {
			code = exitCode(reflect.ValueOf(option).Int())
		}
	}
	if code == 0 {
		shutdown(nil)
	} else {
		shutdown(code)
	}
	return nil
}

type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("fx.Shutdowner asked for exit code %d", int(c)) }
func (c exitCode) ExitCode() int { return int(c) }
