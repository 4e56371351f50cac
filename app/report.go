package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

// listenerFailed logs a failure that no publisher can be told of. Fatal ends a
// listener that way too, and the report of the close then says which it was.
func (a *App) listenerFailed(err error) {
	a.mu.Lock()
	reported := a.request.fatal && a.state < StateClosed
	if reported {
		a.addFailure(err)
	}
	a.mu.Unlock()
	if !reported {
		a.logs.Own.Error("a listener failed", zap.Error(err))
	}
}

func rounded(d time.Duration) time.Duration { return d.Round(10 * time.Microsecond) }

// conclude reports the close, flushes the logger and finishes. What fails from
// the flush on is printed, since the logger has had its last line.
func (a *App) conclude(failures error, began time.Time, budget step.Budget) {
	reported := a.causes()
	a.report(joinOnce(append(reported, failures)), began)
	unflushed := a.flush(budget.Share(0, 0))

	a.mu.Lock()
	a.state, a.history.closed = StateClosed, time.Now()
	a.mu.Unlock()
	if late := joinOnce(append(a.causes()[len(reported):], unflushed)); late != nil {
		a.logs.Print(late)
	}
	a.finish(joinOnce(append(a.causes(), failures, unflushed)))
}

// report logs the end of the close, which is the one place where a failure is
// told in full.
func (a *App) report(err error, began time.Time) {
	took := zap.Duration("took", rounded(time.Since(began)))
	if err == nil {
		a.inform("closed", took)
		return
	}
	g, message, fields := a.Graph(), "closed with an error", []zap.Field{zap.Error(err)}
	if step.Unless(g.StartErr, a.interrupted) != nil {
		message = "failed to start"
	}
	if closed := closedNames(g); len(closed) > 0 {
		fields = append(fields, zap.Strings("closed", closed), took)
	}
	a.logs.Own.Error(message, fields...)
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
		if errors.Is(c.Close.Err, context.DeadlineExceeded) {
			c.Name += " (timed out)"
		}
		names = append(names, c.Name)
	}
	if len(closed) > most {
		names = append(names, fmt.Sprintf("and %d more", len(closed)-most))
	}
	return names
}

// flush logs nothing itself, because that would come after the flush.
func (a *App) flush(within time.Duration) error {
	silent := step.Runner{Log: zap.NewNop()}
	_, err := silent.Within(a.mark(context.Background()), within, step.Label{Action: "flush", Subject: "the logger"}, a.logs.Flush)
	return err
}

func (a *App) causes() []error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.request.causes)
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
