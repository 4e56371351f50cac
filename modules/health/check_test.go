package health_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/health"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

func check(name string, fn func(context.Context) error) app.Option {
	return health.Check(name, func(_ *app.App, ctx context.Context) error { return fn(ctx) })
}

func TestChecksRunConcurrentlyWithATimeout(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{0: 800 * time.Millisecond, time.Minute: time.Minute} {
		inBubble(t, func(t *testing.T, admin *st.Pipes) {
			apptest.Start(t,
				health.Module(health.Config{Listener: admin, CheckTimeout: timeout}),
				check("a", testkit.Sleeps(700*time.Millisecond)),
				check("b", testkit.Sleeps(time.Hour)),
				check("c", testkit.Sleeps(700*time.Millisecond)),
				check("d", func(context.Context) error { return errors.New("the password is wrong") }),
				check("e", func(context.Context) error { panic("broken") }),
				check("f", func(context.Context) error { runtime.Goexit(); return nil }),
			)
			began := time.Now()
			admin.Get("/readyz").Want(t, unavailable, "unready\na: ok\nb: timed out\nc: ok\nd: failed\ne: failed\nf: failed\n")
			admin.Get("/livez").Want(t, ok, "ok\n")
			if took := time.Since(began); took != want {
				t.Errorf("the probe took %v, want %v", took, want)
			}
		})
	}
}

func TestEachChangeOfACheckIsLoggedOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, admin *st.Pipes) {
		core, logs := observer.New(zap.InfoLevel)
		results := make(chan error, 1)
		apptest.Start(t, app.WithLogger(zap.New(core)), health.Module(health.Config{Listener: admin}),
			check("db", func(context.Context) error { return <-results }))
		down := errors.New("down")
		for _, err := range []error{nil, down, down, nil, nil} {
			results <- err
			if got := admin.Get("/readyz"); (got.Status == ok) != (err == nil) {
				t.Errorf("a check that returned %v gave %+v", err, got)
			}
		}
		var said []string
		for _, entry := range logs.FilterField(zap.String("check", "db")).All() {
			said = append(said, entry.Message)
		}
		if !slices.Equal(said, []string{"check failed", "check passes again"}) || logs.FilterField(zap.Error(down)).Len() != 1 {
			t.Errorf("logged %v", logs.All())
		}
	})
}

func TestHungCheckIsNotCalledAgainAndIsNamedOnClose(t *testing.T) {
	inBubble(t, func(t *testing.T, admin *st.Pipes) {
		var calls atomic.Int32
		release := make(chan struct{})
		defer close(release)
		var drained time.Time
		a := st.New(t, health.Module(health.Config{Listener: admin}),
			app.Component(func() *st.Hooks { return &st.Hooks{OnStop: func() { drained = time.Now() }} }, app.InPhase(lifecycle.PhaseLate)),
			check("stuck", func(context.Context) error { calls.Add(1); <-release; return nil }))
		testkit.NoError(t, a.Start(t.Context()))
		for range 3 {
			admin.Get("/readyz").Want(t, unavailable, "unready\nstuck: timed out\n")
		}
		if n := calls.Load(); n != 1 {
			t.Errorf("called %d times", n)
		}
		began := time.Now()
		testkit.ErrorContains(t, a.Close(t.Context()), `"stuck" has not returned`)
		if !drained.Equal(began) {
			t.Errorf("the servers' phase waited %v for the check", drained.Sub(began))
		}
	})
}

func TestRunningCheckIsCancelledAndAwaitedBeforeItsComponentCloses(t *testing.T) {
	inBubble(t, func(t *testing.T, admin *st.Pipes) {
		var returned, closedAfter atomic.Bool
		a := apptest.Start(t,
			app.Provide(func() *st.Closer { return &st.Closer{OnClose: func() { closedAfter.Store(returned.Load()) }} }),
			health.Module(health.Config{Listener: admin, CheckTimeout: time.Hour}),
			health.Check("slow", func(_ *st.Closer, ctx context.Context) error {
				<-ctx.Done()
				time.Sleep(time.Second)
				returned.Store(true)
				return nil
			}),
		)
		reply := st.Async(func() st.Reply { return admin.Get("/readyz") })
		synctest.Wait()
		testkit.NoError(t, a.Close(t.Context()))
		(<-reply).Want(t, unavailable, "closing\n")
		if !closedAfter.Load() {
			t.Error("the component closed under its check, or not at all")
		}
	})
}

func TestCheckNeedsNoModule(t *testing.T) {
	testkit.NoError(t, app.Validate(check("unused", testkit.Sleeps(0))))
}
