package step

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
)

// Error is the failure of one step.
type Error struct {
	Label Label
	Err   error
}

// Error uses fmt because it survives a user's Error method that panics.
func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Label, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

var errGoexit = errors.New("its goroutine was ended by runtime.Goexit")

type panicError struct {
	value any
	stack string
}

func (e *panicError) Error() string {
	return fmt.Sprintf("panic: %v\n%s", e.value, e.stack)
}

func (e *panicError) Unwrap() error {
	err, _ := e.value.(error)
	return err
}

// Defuse returns err, or only its text if unwrapping it panics, as it does for
// a nil *fs.PathError. That panic would come on a goroutine of ebb's.
func Defuse(err error) (safe error) {
	defer func() {
		if value := recover(); value != nil {
			safe = fmt.Errorf("%v (a %T that panics when unwrapped: %v)", err, err, value) //nolint:errorlint // must not wrap
		}
	}()
	_ = errors.Is(err, errMatchesNothing)
	return err
}

var errMatchesNothing = errors.New("matches nothing")

type givenUpError struct {
	after time.Duration
	stack string
}

func (e *givenUpError) Error() string {
	return fmt.Sprintf("timed out: given up on after %v, still running at\n%s", e.after.Round(time.Millisecond), e.stack)
}

func (e *givenUpError) Unwrap() error { return context.DeadlineExceeded }

// Unless returns err, or nil if every branch of it is one of the expected
// errors. A panic is never expected.
func Unless(err error, expected ...error) error {
	if err == nil || only(err, expected) {
		return nil
	}
	return err
}

//nolint:errorlint // walks the tree itself, to see every branch
func only(err error, expected []error) bool {
	if reflect.ValueOf(err).Comparable() && slices.Contains(expected, err) {
		return true
	}
	switch e := err.(type) {
	case *panicError:
		return false
	case interface{ Unwrap() []error }:
		return !slices.ContainsFunc(e.Unwrap(), func(branch error) bool { return !only(branch, expected) })
	case interface{ Unwrap() error }:
		if inner := e.Unwrap(); inner != nil {
			return only(inner, expected)
		}
	}
	return slices.ContainsFunc(expected, func(want error) bool { return errors.Is(err, want) })
}

// Errors collects failures from many goroutines. Its zero value is ready.
type Errors struct {
	mu   sync.Mutex // guards list
	list []error
}

// Add keeps err, unless it is nil.
func (e *Errors) Add(err error) {
	if err == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.list = append(e.list, err)
}

// Join returns the failures so far as one error, or nil.
func (e *Errors) Join() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.list) == 1 {
		return e.list[0]
	}
	return errors.Join(e.list...)
}
