package app

import (
	"context"
	"errors"
	"fmt"
)

// Main runs an application as [App.Run] does, and then exits the process with
// the [ExitCode] of the result. A failure has been logged by then, once. Main
// does not return, so deferred calls do not run.
func Main(opts ...Option) {
	a := New(opts...)
	a.signals.ownsProcess = true
	_ = a.Run(context.Background()) // the close exits the process before Run can return
}

// Run starts the application, waits until a signal, a failure, the end of its
// tasks, ctx or a call to Close or Shutdown ends it, and returns the result of
// the close. That is nil if the close was clean, even if it interrupted the
// start. A failure has been logged by then.
//
// Signals are handled from before the first constructor until Run returns; see
// [Signals]. If closing has already begun, Run waits for it, and returns
// [ErrClosed] joined with its result.
func (a *App) Run(ctx context.Context) error {
	tooLate := a.State() >= StateClosing
	ended, err := a.attend(ctx)
	if err != nil {
		return err
	}
	a.handleSignals(nil)
	if tooLate {
		<-ended // the caller may be about to end the process
		return errors.Join(fmt.Errorf("app: cannot run: %w", ErrClosed), a.err)
	}
	shutdown := func() { a.requestClose("the context of Run ended", nil) }
	if ctx.Err() != nil {
		shutdown()
	}
	defer context.AfterFunc(ctx, shutdown)()
	_ = a.Start(context.WithoutCancel(ctx)) // its failure is in the result of the close
	<-ended
	return a.err
}

// Wait blocks until the application is closed, and returns what Close does. It
// asks for nothing. From the application's own code, which the close would
// wait for in turn, it returns an error at once.
func (a *App) Wait() error {
	ended, err := a.attend(context.Background())
	if err != nil {
		return err
	}
	<-ended
	return a.err
}

// attend notes a caller who will go on after the close, so that a signal's
// close leaves the exit to it.
func (a *App) attend(ctx context.Context) (ended <-chan struct{}, err error) {
	from := a.callerOf(ctx)
	if from == inside {
		return nil, errors.New("app: the application's own code cannot wait for it to close")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.attended = a.attended || from == outside
	return a.ended(from), nil
}
