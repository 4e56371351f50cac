package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
)

// closeRequest is why the application is closing.
type closeRequest struct {
	at     time.Time
	reason string
	cause  error     // the first request's
	causes []error   // every request's
	signal os.Signal // the first, even if it came after the close began
	fatal  bool
}

// Close ends the application for good: it interrupts a start in progress,
// publishes ContextClosed, cancels and awaits the tasks, runs the shutdown
// hooks, and closes the components, users first. No error, panic or hang makes
// it skip a step, and it takes no longer than the [CloseTimeout].
//
// The close runs once. Every caller waits for it and gets the same error, which
// joins its cause and all its failures. Ctx limits that caller's wait and never
// the cleanup. Called from a constructor, hook, listener, [Task] or Run method,
// or with a context that one of them was given, Close only asks, as
// [App.Shutdown] does, and returns nil.
func (a *App) Close(ctx context.Context) error {
	from := a.callerOf(ctx)
	a.requestClose("Close was called", nil)
	if from == inside {
		return nil
	}
	ended := a.ended(from)
	select {
	case <-ended:
	case <-ctx.Done():
		select {
		case <-ended:
		default:
			return fmt.Errorf("app: still closing: %w", context.Cause(ctx))
		}
	}
	return a.err
}

// Shutdown asks for the close and returns at once. It is safe anywhere. A
// cause that is not nil becomes part of the result of Close, Wait and Run, if
// the close is not over yet.
func (a *App) Shutdown(cause error) { a.requestClose("Shutdown was called", step.Defuse(cause)) }

const shutdownerReason = "fx.Shutdowner was called"

// shutdownOnceStarted is fx.Shutdowner. As in fx, it lets a start finish, and
// has no say once the close has begun.
func (a *App) shutdownOnceStarted(cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.state == StateStarting {
		a.progress.onceUp, a.progress.onceUpWith = true, cause
	} else if a.state < StateClosing {
		a.requestCloseLocked(shutdownerReason, cause)
	}
}

func (a *App) requestClose(reason string, cause error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requestCloseLocked(reason, cause)
}

// addFailure makes err part of the result of the close. It requires mu.
func (a *App) addFailure(err error) {
	if err != nil && a.state < StateClosed {
		a.request.causes = append(a.request.causes, err)
	}
}

func (a *App) requestCloseLocked(reason string, cause error) {
	a.addFailure(cause)
	if a.state >= StateClosing {
		return
	}
	a.state = StateClosing
	a.request.at, a.request.reason, a.request.cause = time.Now(), reason, cause
	close(a.closing)
	a.logs.Hurry()
	if a.transition != nil {
		a.transition.interrupt(a.interrupted)
	}
	go a.close(a.request, a.transition)
}

// ended returns a channel that is closed when a caller may go on. One that
// another application is waiting for cannot wait for that one in turn.
func (a *App) ended(from caller) <-chan struct{} {
	if from == outside {
		return a.released
	}
	return a.finished
}

// laterSteps stands for the components, in working out the share of a step that
// comes before them.
const laterSteps = 4

// close runs once, on a goroutine of its own.
func (a *App) close(request closeRequest, interrupted *transition) {
	p := a.parts()
	budget := step.Budget{Total: p.steps.CloseTimeout, Deadline: request.at.Add(p.steps.CloseTimeout)}
	if _, miswired := errors.AsType[wiring.Mistakes](request.cause); !miswired {
		a.inform("closing", zap.String("reason", request.reason))
	}
	if interrupted != nil {
		<-interrupted.done
	}
	a.mu.Lock()
	ctx, progress := a.base, a.progress
	a.mu.Unlock()

	fxEnded := announceToFx(p.fxLog, progress, request.signal)
	failures := errors.Join(
		a.announceClose(ctx, p, budget, progress, request),
		a.endBackground(p, budget),
		a.runShutdownHooks(ctx, p, budget),
		closeComponents(ctx, p, budget),
	)
	fxEnded(failures)

	a.conclude(failures, request.at, budget)
}

func (a *App) announceClose(ctx context.Context, p *parts, budget step.Budget, progress progress, request closeRequest) error {
	var errs []error
	if progress.failure != nil {
		_, err := p.steps.Within(ctx, budget.Share(laterSteps, 0), heldEvents, p.bus.Release)
		failed := events.ContextFailed{Err: progress.failure}
		if request.cause != nil && !errors.Is(failed.Err, request.cause) && errors.Is(failed.Err, a.interrupted) {
			failed.Err = errors.Join(request.cause, failed.Err) // say what interrupted it
		}
		errs = append(errs, err, announceWithin(ctx, p, budget, failed))
	}
	if progress.refreshed {
		errs = append(errs, announceWithin(ctx, p, budget, events.ContextClosed{Cause: request.cause, Signal: request.signal}))
	}
	return errors.Join(errs...)
}

// closeComponents closes the graph and then the bus, keeping back some of the
// budget for what follows each.
func closeComponents(ctx context.Context, p *parts, budget step.Budget) error {
	left := time.Until(budget.Deadline)
	reserve := left / 50
	if p.bus.Queued() {
		reserve = left / 10
	}
	graphCtx, cancel := context.WithDeadline(ctx, budget.Deadline.Add(-reserve))
	defer cancel()
	err := p.graph.Close(graphCtx)

	_, undelivered := p.steps.Within(ctx, budget.Share(1, 0), step.Label{Action: "drain", Subject: "the event bus"}, p.bus.Close)
	return errors.Join(err, undelivered)
}
