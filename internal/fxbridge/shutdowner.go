package fxbridge

import (
	"fmt"
	"reflect"
	"sync/atomic"

	"go.uber.org/fx"
)

// Shutdowner returns an fx.Shutdowner that calls shutdown with nil, or with an
// error that carries the fx.ExitCode. As in fx, a code holds until another is
// given.
func Shutdowner(shutdown func(cause error)) fx.Shutdowner { return &shutdowner{shutdown: shutdown} }

type shutdowner struct {
	shutdown func(cause error)
	code     atomic.Int64
}

var exitCodeType = reflect.TypeOf(fx.ExitCode(0))

func (s *shutdowner) Shutdown(options ...fx.ShutdownOption) error {
	for _, option := range options {
		if reflect.TypeOf(option) == exitCodeType {
			s.code.Store(reflect.ValueOf(option).Int())
		}
	}
	if code := s.code.Load(); code == 0 {
		s.shutdown(nil)
	} else {
		s.shutdown(exitCode(code))
	}
	return nil
}

type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("fx.Shutdowner asked for exit code %d", int(c)) }
func (c exitCode) ExitCode() int { return int(c) }
