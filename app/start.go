package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/fx/fxevent"
	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/testhook"
)

const defaultStartTimeout = time.Minute

// progress is how far the application's starts have come.
type progress struct {
	refreshed  bool  // ContextRefreshed has been sent
	ran        bool  // a start has succeeded
	failure    error // of the start that closed the application
	hookAdded  bool  // since the graph was last started
	underTest  bool
	onceUp     bool // fx.Shutdowner has asked for the close
	onceUpWith error
}

// Start builds the application if this is the first call, starts its
// components, and returns when ContextStarted has been delivered. Tasks then
// run in the background. Start handles no signals; see [App.Run] and
// [App.RegisterShutdownHook].
//
// If anything fails, ctx ends, the [StartTimeout] passes or a close is asked
// for, Start closes all that was built, with a fresh budget, and returns the
// error when that is over. Ctx matters only until Start returns.
//
// Start waits for a Start or Stop in progress. On a running application it
// does nothing, and on a closed one it returns [ErrClosed].
func (a *App) Start(ctx context.Context) error {
	test, ctx := testhook.Take(ctx)
	t, err := a.enter(ctx, "start", StateStarting, func(s State) bool { return s != StateRunning })
	if t == nil {
		return err
	}
	a.mu.Lock()
	a.base = context.WithoutCancel(t.ctx)
	a.history.beginStart()
	a.progress.underTest = a.progress.underTest || test != nil
	a.mu.Unlock()
	if test != nil {
		test.Value = a.parts().assembly.Value
	}

	err = a.start(t.ctx)
	if a.finishStart(t, err); err == nil {
		return nil
	}
	from := a.callerOf(ctx)
	if from == inside {
		return err
	}
	<-a.ended(from)
	if step.Unless(err, a.interrupted) == nil {
		return errors.Join(a.interrupted, a.err)
	}
	return a.err
}

func (a *App) start(ctx context.Context) error {
	began, p := time.Now(), a.parts()
	overall, hooks := a.startLimits(p)
	return within(ctx, overall, func(ctx context.Context) error {
		if err := a.build(ctx, p); err != nil {
			return err
		}
		return within(ctx, hooks, func(ctx context.Context) error {
			if err := a.startComponents(ctx, p); err != nil {
				return err
			}
			p.fxLog.Event(&fxevent.Started{})
			started := events.ContextStarted{Components: p.assembly.Count(), Took: time.Since(began)}
			a.inform("started", zap.Int("components", started.Components), zap.Duration("took", rounded(started.Took)))
			return announce(ctx, p, started)
		})
	})
}

// startLimits returns the limit on building and starting together, and the one
// on starting alone. Zero is none: fx sets no limit on building.
func (a *App) startLimits(p *parts) (overall, hooks time.Duration) {
	overall, hooks = a.settings.startTimeout, max(p.fxStated.StartTimeout, 0)
	if len(a.settings.fx) == 0 {
		overall = cmp.Or(overall, defaultStartTimeout)
	} else if overall == 0 {
		hooks = cmp.Or(hooks, defaultStartTimeout)
	}
	return overall, hooks
}

// within runs fn under limit, if there is one, and says so if that is why it
// failed.
func within(ctx context.Context, limit time.Duration, fn func(context.Context) error) error {
	if limit == 0 {
		return fn(ctx)
	}
	timeout := startTimeoutError(limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeout)
	defer cancel()
	err := fn(ctx)
	if err == nil || !errors.Is(context.Cause(ctx), timeout) {
		return err
	}
	if !errors.Is(err, timeout) {
		err = fmt.Errorf("%w: %w", timeout, err)
	}
	if slow, ok := errors.AsType[*step.Error](err); ok && slow.Label.Action == "start" {
		err = fmt.Errorf("%w\na Start returns once its component is ready; for one that blocks, use app.Supervised()", err)
	}
	return err
}

type startTimeoutError time.Duration

func (e startTimeoutError) Error() string {
	return fmt.Sprintf("the start timeout of %v%s has passed", time.Duration(e), unitHint(time.Duration(e)))
}

func (startTimeoutError) Unwrap() error { return context.DeadlineExceeded }

func (a *App) build(ctx context.Context, p *parts) error {
	a.mu.Lock()
	built := a.progress.refreshed // no start follows one that fell short of that
	a.mu.Unlock()
	if built {
		return nil
	}

	if err := p.assembly.Build(ctx); err != nil {
		return err
	}
	if _, err := p.steps.Attempt(ctx, step.Go(ctx, heldEvents, p.bus.Release, nil)); err != nil || ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	a.mu.Lock()
	a.progress.refreshed = true
	a.mu.Unlock()
	return announce(ctx, p, events.ContextRefreshed{Components: p.assembly.Count()})
}

// startComponents starts the graph, and again for hooks that its hooks add.
func (a *App) startComponents(ctx context.Context, p *parts) error {
	for again := true; again; again = a.takeHookAdded() {
		a.takeHookAdded()
		if err := p.graph.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) takeHookAdded() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	added := a.progress.hookAdded
	a.progress.hookAdded = false
	return added
}

func (a *App) finishStart(t *transition, err error) {
	tasks, failure := a.parts().assembly.Tasks(), step.Unless(err, a.interrupted)
	a.mu.Lock()
	a.history.start.End = time.Now()
	switch {
	case err != nil:
		a.progress.failure = err
		a.requestCloseLocked("the start failed", failure)
	case a.progress.onceUp:
		a.requestCloseLocked(shutdownerReason, a.progress.onceUpWith)
	case !a.progress.ran:
		a.progress.ran = true
		close(a.started)
		a.runTasks(tasks)
	}
	a.leave(t, StateRunning)
	a.mu.Unlock()

	if a.takeHookAdded() {
		a.startLateHooks()
	}
}

// startLateHooks starts hooks that were appended after their constructor
// returned: now if the application is running, and otherwise with the start
// that is in progress or comes next.
func (a *App) startLateHooks() {
	for again := true; again; again = a.takeHookAdded() {
		a.mu.Lock()
		if a.state != StateRunning || a.transition != nil {
			a.progress.hookAdded = true
			a.mu.Unlock()
			return
		}
		t := a.beginTransition(a.base)
		a.mu.Unlock()

		p := a.parts()
		overall, hooks := a.startLimits(p)
		err := within(t.ctx, cmp.Or(hooks, overall), func(ctx context.Context) error { return a.startComponents(ctx, p) })
		err = step.Unless(err, a.interrupted)

		a.mu.Lock()
		if err != nil {
			a.requestCloseLocked("a late hook failed", err)
		}
		a.leave(t, StateRunning)
		a.mu.Unlock()
	}
}
