package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"syscall"
	"time"

	"go.uber.org/fx/fxevent"
	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/lifecycle"
)

// inform logs a line of a clean run, unless fx.NopLogger asked for silence.
func (a *App) inform(message string, fields ...zap.Field) {
	if a.settings.logger != nil || !a.parts().fxLog.Muted() {
		a.logs.Own.Info(message, fields...)
	}
}

func rounded(d time.Duration) time.Duration { return d.Round(10 * time.Microsecond) }

// report logs the end of the close, which is the one place where a failure is
// told in full.
func (a *App) report(err error, began time.Time) {
	took := zap.Duration("took", rounded(time.Since(began)))
	if err == nil {
		a.inform("closed", took)
	} else if closed := closedNames(a.Graph()); len(closed) > 0 {
		a.logs.Own.Error("closed with an error", zap.Error(err), zap.Strings("closed", closed), took)
	} else {
		a.logs.Own.Error("failed", zap.Error(err))
	}
}

// closedNames lists the components that had something to close, in the order
// in which they did.
func closedNames(g Graph) (names []string) {
	const most = 30
	closed := slices.DeleteFunc(g.Components, func(c ComponentInfo) bool {
		return c.State != lifecycle.Closed || len(c.ClosedBy) == 0
	})
	slices.SortStableFunc(closed, func(a, b ComponentInfo) int {
		return cmp.Or(a.Close.End.Compare(b.Close.End), cmp.Compare(a.CloseRank, b.CloseRank))
	})
	for _, c := range closed[:min(most, len(closed))] {
		names = append(names, c.Name)
	}
	if len(closed) > most {
		names = append(names, fmt.Sprintf("and %d more", len(closed)-most))
	}
	return names
}

// lastWords makes sure that the reason for an exit is seen, even when the
// logger is one that discards it.
func (a *App) lastWords(text string) {
	if !a.logs.Own.Core().Enabled(zap.ErrorLevel) {
		a.logs.Relay(func() { fmt.Fprintln(os.Stderr, text) })
	}
}

func (a *App) result(failures error) error {
	a.mu.Lock()
	causes := slices.Clone(a.request.causes)
	a.mu.Unlock()
	return joinOnce(append(causes, failures))
}

var joinedType = reflect.TypeOf(errors.Join(ErrClosed))

// joinOnce joins errs, without repeating a failure that both asked for the
// close and was met again during it.
//
//nolint:errorlint // it is the errors' own identities that matter
func joinOnce(errs []error) error {
	var (
		flat    []error
		steps   = map[*step.Error]bool{}
		flatten func([]error)
	)
	flatten = func(errs []error) {
		for _, err := range errs {
			failed, isStep := err.(*step.Error)
			switch {
			case err == nil, isStep && steps[failed]:
			case reflect.TypeOf(err) == joinedType:
				flatten(err.(interface{ Unwrap() []error }).Unwrap())
			default:
				flat, steps[failed] = append(flat, err), true
			}
		}
	}
	flatten(errs)

	flat = slices.DeleteFunc(slices.Clone(flat), func(err error) bool {
		fatal, ok := err.(*fatalError)
		return ok && slices.ContainsFunc(flat, func(other error) bool {
			wrapped, _ := errors.AsType[*fatalError](other)
			_, bare := other.(*fatalError)
			return wrapped == fatal && !bare
		})
	})
	if len(flat) == 1 {
		return flat[0]
	}
	return errors.Join(flat...)
}

// announceToFx sends the events with which fx begins to stop, and returns a
// function that sends those with which it ends.
func announceToFx(log *fxbridge.Log, progress progress, signal os.Signal) (ended func(error)) {
	if progress.failure == nil {
		log.Event(&fxevent.Stopping{Signal: cmp.Or[os.Signal](signal, syscall.SIGTERM)})
		return func(err error) { log.Event(&fxevent.Stopped{Err: err}) }
	}
	log.Event(&fxevent.RollingBack{StartErr: progress.failure})
	return func(err error) {
		log.Event(&fxevent.RolledBack{Err: err})
		log.Event(&fxevent.Started{Err: progress.failure})
	}
}
