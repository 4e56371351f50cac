package app_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

// loop is supervised, and has a Close that its Run may or may not need.
type loop struct {
	j      *testkit.Journal
	run    func(ctx context.Context, closed <-chan struct{}) error
	closed chan struct{}
}

func (l *loop) Run(ctx context.Context) error {
	defer l.j.Add("run returned")
	return l.run(ctx, l.closed)
}

func (l *loop) Close() error {
	l.j.Add("close loop")
	close(l.closed)
	return nil
}

func supervise(j *testkit.Journal, run func(context.Context, <-chan struct{}) error) app.Option {
	return app.Options(
		app.Provide(func() *resourceA { return &resourceA{"a", j} }),
		app.Component(func(*resourceA) *loop { return &loop{j: j, run: run, closed: make(chan struct{})} }, app.Supervised()),
	)
}

func TestRunThatObeysItsContextIsAwaitedBeforeClose(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cycle(t, supervise(j, func(ctx context.Context, _ <-chan struct{}) error {
			<-ctx.Done()
			time.Sleep(5 * time.Second)
			return ctx.Err()
		}))
		j.Expect(t, "run returned", "close loop", "close a")
	})
}

func TestRunThatNeedsCloseGetsItPromptly(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		began := time.Now()
		cycle(t, supervise(j, func(_ context.Context, closed <-chan struct{}) error {
			<-closed
			time.Sleep(time.Second)
			return http.ErrServerClosed
		}))
		j.Expect(t, "close loop", "run returned", "close a")
		expectElapsed(t, began, 1050*time.Millisecond)
	})
}

// server has a Run that only its Stop ends.
type server struct {
	j    *testkit.Journal
	quit chan struct{}
}

func (s *server) Run(context.Context) error {
	<-s.quit
	return nil
}

func (s *server) Stop(context.Context) error {
	s.j.Add("stop server")
	s.quit <- struct{}{}
	return nil
}

func TestStopEndsARunThatIgnoresItsContext(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(app.Component(func() *server { return &server{j, make(chan struct{})} }, app.Supervised()))
		for range 2 {
			testkit.NoError(t, a.Start(t.Context()))
			testkit.NoError(t, a.Stop(t.Context()))
			j.Expect(t, "stop server")
		}
		testkit.NoError(t, a.Close(t.Context()))
		j.Expect(t)
	})
}

func TestErrorOfACancelledRunIsKept(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		lost := errors.New("the last batch was lost")
		a := quiet(supervise(j, func(ctx context.Context, _ <-chan struct{}) error {
			<-ctx.Done()
			return errors.Join(ctx.Err(), lost)
		}))
		testkit.NoError(t, a.Start(t.Context()))
		if err := a.Close(t.Context()); !errors.Is(err, lost) {
			t.Errorf("Close: %v", err)
		}
	})
}

func TestRunThatFailsClosesTheApplication(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cause := errors.New("connection lost")
		var heard error
		a := quiet(
			supervise(j, func(context.Context, <-chan struct{}) error { time.Sleep(time.Second); return cause }),
			app.On(func(_ context.Context, e events.ContextClosed) error { heard = e.Cause; return nil }),
		)
		testkit.NoError(t, a.Start(t.Context()))
		if err := a.Wait(); !errors.Is(heard, cause) || err.Error() != heard.Error() {
			t.Errorf("the listener heard %v, and Wait returned %v", heard, err)
		}
		j.Expect(t, "run returned", "close loop", "close a")
	})
}

func TestRunThatFinishesEarlyIsLogged(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		core, logged := observer.New(zap.InfoLevel)
		a := app.New(app.WithLogger(zap.New(core)), supervise(j, func(context.Context, <-chan struct{}) error { return nil }))
		testkit.NoError(t, a.Start(t.Context()))
		synctest.Wait()
		expectState(t, a, "running")
		if n := logged.FilterMessageSnippet("finished early").Len(); n != 1 {
			t.Errorf("it was logged %d times", n)
		}
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestPanicShowsOnlyTheUsersFrames(t *testing.T) {
	explode := func() int { panic("boom") }
	for _, opt := range []app.Option{app.Provide(explode), app.Fx(fx.Invoke(explode))} {
		err := quiet(opt).Start(t.Context())
		testkit.ErrorContains(t, err, "panic: boom", "/running_test.go:")
		if text := err.Error(); strings.Contains(text, "reflect.") || strings.Contains(text, "/internal/") {
			t.Error(text)
		}
	}
}

func TestApplicationClosesAfterItsLastTask(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(provideA(j),
			app.Task(func(*serviceA) { time.Sleep(time.Hour); j.Add("long task") }),
			app.Task(func(context.Context) error { j.Add("short task"); return nil }),
		)
		testkit.NoError(t, a.Start(t.Context()))
		testkit.NoError(t, a.Wait())
		j.Expect(t, "build a", "start a", "short task", "long task", "stop a", "dispose a")
	})
}

func TestRunLivesInsideItsComponentsHooks(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		running, returned := make(chan struct{}), make(chan struct{})
		a := quiet(app.Component(func(lc fx.Lifecycle) *loop {
			lc.Append(fx.StartStopHook(func() { time.Sleep(time.Second); j.Add("started") }, func() { <-returned }))
			return &loop{j: j, run: func(ctx context.Context, _ <-chan struct{}) error {
				defer close(returned)
				j.Add("running")
				close(running)
				<-ctx.Done()
				return nil
			}}
		}, app.Supervised()))
		testkit.NoError(t, a.Start(t.Context()))
		<-running
		j.Expect(t, "started", "running")
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestOrderOfAClose(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(provideA(j), journalContextEvents(j),
			app.Task(func(ctx context.Context) error {
				<-ctx.Done()
				time.Sleep(time.Second)
				j.Add("cancelled task")
				return ctx.Err()
			}),
			app.Task(func() error { time.Sleep(time.Second); return coded(7) }),
		)
		for _, name := range []string{"hook 1", "hook 2", "removed"} {
			remove, err := a.AddShutdownHook(name, func(context.Context) error { time.Sleep(time.Second); j.Add(name); return nil })
			testkit.NoError(t, err)
			if name == "removed" {
				remove()
			}
		}
		testkit.NoError(t, a.Start(t.Context()))
		j.Take()
		began := time.Now()
		if err := a.Wait(); app.ExitCode(err) != 7 || errors.Is(err, context.Canceled) {
			t.Errorf("Wait: %v", err)
		}
		j.Expect(t, "ContextClosed", "cancelled task", "hook 1 | hook 2", "stop a", "dispose a")
		expectElapsed(t, began, 3*time.Second)
	})
}

func TestLateHooksStayInsideTheirComponent(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		hook := func(name string) fx.Hook {
			return fx.Hook{OnStart: j.Step("start " + name), OnStop: j.Step("stop " + name)}
		}
		var kept fx.Lifecycle
		a := quiet(app.Provide(
			func() *resourceA { return &resourceA{"a", j} },
			func(lc fx.Lifecycle, _ *resourceA) *resourceB {
				kept = lc
				lc.Append(fx.StartHook(func() { lc.Append(hook("during")) }))
				return nil
			},
			func(*resourceB) *resourceC { return &resourceC{"c", j} },
		))
		testkit.NoError(t, a.Start(t.Context()))
		j.Expect(t, "start during")
		kept.Append(hook("after"))
		j.Expect(t, "start after")
		testkit.NoError(t, a.Close(t.Context()))
		j.Expect(t, "close c", "stop after", "stop during", "close a")

		kept.Append(hook("too late to start"))
		kept.Append(fx.Hook{OnStop: j.Step("released on arrival")})
		j.Expect(t, "released on arrival")
	})
}

func TestCloseWithinReplacesTheShare(t *testing.T) {
	for _, within := range []time.Duration{time.Second, 23 * time.Second} {
		bubble(t, func(t *testing.T, j *testkit.Journal) {
			a := quiet(provideA(j), app.Component(func(*serviceA) (int, func()) {
				return 0, func() { <-t.Context().Done() }
			}, app.CloseWithin(within)))
			testkit.NoError(t, a.Start(t.Context()))
			began := time.Now()
			testkit.ErrorContains(t, a.Close(t.Context()), "dispose int", "given up on")
			expectElapsed(t, began, within)
			j.Expect(t, "build a", "start a", "stop a", "dispose a")
		})
	}
}
