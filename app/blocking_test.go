package app_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

func expectElapsed(t *testing.T, since time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(since); got != want {
		t.Errorf("it took %v, want %v", got, want)
	}
}

func TestBlockingConstructorsTakeTheCriticalPath(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		began := time.Now()
		cycle(t, app.Provide(
			func(context.Context, *resourceA) *resourceB { time.Sleep(time.Second); return &resourceB{"b", j} },
			func(context.Context) *resourceA { time.Sleep(3 * time.Second); return &resourceA{"a", j} },
			func(context.Context, *resourceC) *serviceD { time.Sleep(3 * time.Second); return nil },
			func(context.Context) *resourceC { time.Sleep(time.Second); return nil },
			func(*resourceB, *serviceD) int { return 0 },
		))
		expectElapsed(t, began, 4*time.Second)
		j.Expect(t, "close b", "close a")
	})
}

func TestConstructorsContextLivesUntilDisposal(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		var kept context.Context
		cycle(t, app.Provide(func(ctx context.Context) (int, func()) {
			kept = ctx
			return 0, func() {
				if ctx.Err() == nil {
					j.Add("alive in the cleanup")
				}
			}
		}))
		j.Expect(t, "alive in the cleanup")
		if kept.Err() == nil {
			t.Error("the context outlived the component")
		}
	})
}

func TestFailureEndsOtherConstructors(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cause := errors.New("no route")
		err := quiet(app.Provide(
			func(ctx context.Context) (*resourceA, error) { <-ctx.Done(); return nil, ctx.Err() },
			func(context.Context) *resourceB { time.Sleep(3 * time.Second); return &resourceB{"b", j} },
			func(context.Context) (*resourceC, error) { time.Sleep(time.Second); return nil, cause },
			func(*resourceB) int { j.Add("built after the failure"); return 0 },
		)).Start(t.Context())
		if !errors.Is(err, cause) || errors.Is(err, context.Canceled) {
			t.Errorf("Start: %v", err)
		}
		j.Expect(t, "close b")
	})
}

func TestLatecomersAreClosedOnArrival(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		err := quiet(app.StartTimeout(time.Second), app.Provide(
			func(lc fx.Lifecycle) *resourceA {
				lc.Append(fx.Hook{OnStart: j.Step("never started")})
				time.Sleep(time.Hour)
				return &resourceA{"a", j}
			},
			func() int { j.Add("built after the failure"); return 0 },
		)).Start(t.Context())
		testkit.ErrorContains(t, err, "given up on", "blocking_test.go")
		j.Expect(t)
		time.Sleep(time.Hour)
		synctest.Wait()
		j.Expect(t, "close a")
	})
}

func TestHangingConstructorsHooksStillRun(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		err := quiet(app.Provide(func(lc fx.Lifecycle) *resourceA {
			lc.Append(fx.Hook{OnStop: j.Step("released")})
			<-t.Context().Done()
			return nil
		})).Start(t.Context())
		testkit.ErrorContains(t, err, "given up on")
		j.Expect(t, "released")
	})
}

func TestFirstComponentsGoByPhase(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cycle(t,
			app.Provide(func(context.Context) *resourceA { j.Add("build a"); return &resourceA{"a", j} }),
			app.Component(func(context.Context) *resourceB { j.Add("build b"); return &resourceB{"b", j} }, app.First()),
			app.Component(func() *resourceC { j.Add("build lock"); return &resourceC{"lock", j} }, app.First(), app.InPhase(-1)),
		)
		j.Expect(t, "build lock", "build b", "build a", "close a", "close b", "close lock")
	})
}

func TestUsesAllClosesBetweenItsUsersAndTheRest(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cycle(t,
			app.Component(func() *phased { return &phased{name: "pool", j: j, takes: time.Second} }, app.UsesAll()),
			app.Provide(
				func() *resourceA { return &resourceA{"database", j} },
				func(*phased, *resourceA) *resourceB { return &resourceB{"submitter", j} },
			),
		)
		j.Expect(t, "pool", "close submitter", "pool", "close database")
	})
}
