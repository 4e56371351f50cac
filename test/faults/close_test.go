//go:build unix

package faults

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

// after returns a step that takes d, and fails if its context did not last.
func after(d time.Duration, j *testkit.Journal, entry string) closeFunc {
	return func(ctx context.Context) error {
		time.Sleep(d)
		j.Add(entry)
		return ctx.Err()
	}
}

func TestValueThatArrivesLateIsDisposedOnArrival(t *testing.T) {
	for name, late := range map[string]func(closeFunc) any{
		"from a constructor": func(cleanup closeFunc) any {
			return func() (int, closeFunc) { time.Sleep(time.Hour); return 0, cleanup }
		},
		"from a blocking constructor": func(cleanup closeFunc) any {
			return func(context.Context) (int, closeFunc) { time.Sleep(time.Hour); return 0, cleanup }
		},
		"as a hook": func(cleanup closeFunc) any {
			return func(lc fx.Lifecycle) int { time.Sleep(time.Hour); lc.Append(fx.StopHook(cleanup)); return 0 }
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var j testkit.Journal
				a := quiet(app.Provide(late(after(0, &j, "dispose")), func(int) string { j.Add("built its user"); return "" }))
				testkit.ErrorContains(t, a.Start(t.Context()), "the start timeout of 1m0s", "build int")
				j.Expect(t)
				time.Sleep(time.Hour)
				j.Expect(t, "dispose")
			})
		})
	}
}

func TestStartThatSucceedsLateIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		a := quiet(app.Invoke(func(lc fx.Lifecycle) {
			lc.Append(fx.Hook{OnStart: func(context.Context) error { time.Sleep(time.Hour); return nil }, OnStop: after(0, &j, "stop")})
		}))
		if err := a.Start(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		j.Expect(t)
		time.Sleep(time.Hour)
		j.Expect(t, "stop")
	})
}

func TestFailedStartClosesWithAFreshBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		a := quiet(chain(after(20*time.Second, &j, "closed")), app.Invoke(stuck(t)))
		if err := a.Start(ctx); err == nil || strings.Contains(err.Error(), "dispose") {
			t.Errorf("got %v", err)
		}
		j.Expect(t, "closed")
	})
}

func TestEveryCallerGetsTheOneResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		a := quiet(chain(
			func(context.Context) error { return errPlanted },
			after(10*time.Second, &j, "closed"),
			func(context.Context) error { panic(errOther) },
		))
		testkit.NoError(t, a.Start(t.Context()))

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := a.Close(impatient); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the impatient caller got %v", err)
		}
		j.Expect(t)

		results := make([]error, 8)
		var callers sync.WaitGroup
		for i := range results {
			callers.Go(func() { results[i] = a.Close(t.Context()) })
		}
		callers.Wait()
		j.Expect(t, "closed")
		for _, err := range append(results, a.Wait(), a.Close(impatient)) {
			if err != results[0] || !errors.Is(err, errPlanted) || !errors.Is(err, errOther) { //nolint:errorlint // the very same
				t.Errorf("got %v", err)
			}
		}
		if err := results[0]; errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a caller's context reached the cleanup: %v", err)
		}
	})
}

func TestCauseGivenTwiceIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := timedClose(t, app.Provide(func(a *app.App) (int, func()) {
			return 0, func() { a.Shutdown(errPlanted); a.Shutdown(errPlanted) }
		}))
		if err == nil || err.Error() != plantedText {
			t.Errorf("got %v", err)
		}
	})
}

func TestCloserMayCallTheApplication(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		took, err := timedClose(t, app.Provide(func(a *app.App) (int, closeFunc) {
			return 0, func(ctx context.Context) error {
				// On another goroutine, only the context shows where a call is from.
				closed := make(chan error)
				go func() { closed <- a.Close(ctx) }()
				_, refused := a.AddShutdownHook("late", stuck(t))
				if !errors.Is(refused, app.ErrClosed) || a.State() != app.StateClosing || len(a.Graph().Components) != 1 || a.Wait() == nil {
					t.Errorf("in state %v, adding a hook gave %v", a.State(), refused)
				}
				return <-closed
			}
		}))
		if took != 0 || err != nil {
			t.Errorf("took %v: %v", took, err)
		}
	})
}

func TestOrderOfAClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		took, err := timedClose(t,
			chain(after(0, &j, "component")),
			app.Invoke(func(a *app.App) error {
				_, first := a.AddShutdownHook("first", after(time.Second, &j, "hook"))
				_, second := a.AddShutdownHook("second", after(time.Second, &j, "hook"))
				remove, third := a.AddShutdownHook("third", after(0, &j, "removed hook"))
				remove()
				return errors.Join(first, second, third)
			}),
			app.Task(func(ctx context.Context) error { <-ctx.Done(); return after(time.Second, &j, "task")(ctx) }),
			app.On(func(ctx context.Context, _ events.ContextClosed) error {
				return after(time.Second, &j, "listener")(ctx)
			}, events.Async(1)),
		)
		j.Expect(t, "listener", "task", "hook", "hook", "component")
		if took != 3*time.Second || err != nil {
			t.Errorf("took %v: %v", took, err)
		}
	})
}

func TestApplicationClosesAfterItsLastTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		a := quiet(
			chain(after(0, &j, "closed")),
			app.On(func(ctx context.Context, _ events.ContextStarted) error {
				return after(time.Second, &j, "started")(ctx)
			}),
			app.Task(after(0, &j, "quick task")),
			app.Task(func(ctx context.Context, _ [0]struct{}) error { return after(time.Hour, &j, "long task")(ctx) }),
		)
		testkit.NoError(t, a.Start(t.Context()))
		testkit.NoError(t, a.Wait())
		j.Expect(t, "started", "quick task", "long task", "closed")
	})
}
