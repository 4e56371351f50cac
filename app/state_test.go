package app_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

func provideA(j *testkit.Journal) app.Option {
	return app.Provide(func() *serviceA {
		j.Add("build a")
		return &serviceA{"a", j}
	})
}

func expectState(t *testing.T, a *app.App, want string) {
	t.Helper()
	if got := a.State().String(); got != want {
		t.Errorf("the state is %s, want %s", got, want)
	}
}

func TestStopThenStartBuildsOnce(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(provideA(j), journalContextEvents(j))
		expectState(t, a, "new")
		testkit.NoError(t, a.Stop(t.Context()))
		j.Expect(t)

		testkit.NoError(t, a.Start(t.Context()))
		expectState(t, a, "running")
		j.Expect(t, "build a", "ContextRefreshed", "start a", "ContextStarted")
		testkit.NoError(t, a.Stop(t.Context()))
		expectState(t, a, "stopped")
		j.Expect(t, "stop a", "ContextStopped")
		testkit.NoError(t, a.Start(t.Context()))
		j.Expect(t, "start a", "ContextStarted")
		testkit.NoError(t, a.Close(t.Context()))
		expectState(t, a, "closed")
		j.Expect(t, "ContextClosed", "stop a", "dispose a")
	})
}

func TestNothingFollowsClose(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(provideA(j), journalContextEvents(j))
		testkit.NoError(t, a.Close(t.Context()))
		_, hookErr := a.AddShutdownHook("late", j.Step("hook"))
		for name, err := range map[string]error{
			"Start": a.Start(t.Context()), "Stop": a.Stop(t.Context()), "Run": a.Run(t.Context()), "AddShutdownHook": hookErr,
		} {
			if !errors.Is(err, app.ErrClosed) {
				t.Errorf("%s: %v", name, err)
			}
		}
		a.Shutdown(errors.New("too late to count"))
		testkit.NoError(t, a.Wait())
		j.Expect(t)
	})
}

func TestConcurrentStartsShareOne(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(app.Provide(func() *phased { return &phased{name: "step", j: j, takes: time.Second} }))
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				if err := a.Start(t.Context()); err != nil || a.State() != app.StateRunning {
					t.Errorf("Start returned %v in state %v", err, a.State())
				}
			})
		}
		callers.Wait()
		j.Expect(t, "step")
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestOwnCodeCannotWaitForTheApplication(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		cycle(t, app.Invoke(func(a *app.App) {
			testkit.ErrorContains(t, a.Start(context.Background()), "cannot start", "own code")
			testkit.ErrorContains(t, a.Stop(context.Background()), "cannot stop", "call Shutdown")
			testkit.ErrorContains(t, a.Wait(), "own code")
		}))
	})
}

func TestCallersContextLimitsOnlyItsWait(t *testing.T) {
	for name, call := range map[string]func(*app.App, context.Context) error{"Stop": (*app.App).Stop, "Close": (*app.App).Close} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, j *testkit.Journal) {
				a := quiet(provideA(j), app.Provide(func(*serviceA) *phased { return &phased{name: "slow", j: j, takes: 5 * time.Second} }))
				testkit.NoError(t, a.Start(t.Context()))
				j.Take()

				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				if err := call(a, ctx); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
				j.Expect(t)
				testkit.NoError(t, a.Close(t.Context()))
				j.Expect(t, "slow", "stop a", "dispose a")
			})
		})
	}
}

func TestFailureOfAStopThatNobodyWaitsForIsKept(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		lost := errors.New("the last batch was lost")
		a := quiet(app.On(func(context.Context, events.ContextStopped) error {
			time.Sleep(2 * time.Second)
			return lost
		}))
		testkit.NoError(t, a.Start(t.Context()))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		testkit.ErrorContains(t, a.Stop(ctx), "still stopping")
		time.Sleep(time.Minute)
		if err := a.Close(t.Context()); !errors.Is(err, lost) {
			t.Errorf("Close: %v", err)
		}
	})
}

func TestCloseFromAListenerOnlyAsks(t *testing.T) {
	type ping struct{}
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		var (
			a         *app.App
			publisher events.Publisher[ping]
		)
		a = quiet(provideA(j), app.Populate(&publisher),
			app.Listen(func(_ *serviceA, ctx context.Context, _ ping) error { return a.Close(ctx) }))
		testkit.NoError(t, a.Start(t.Context()))
		began := time.Now()
		testkit.NoError(t, publisher.Publish(t.Context(), ping{}))
		testkit.NoError(t, a.Wait())
		if took := time.Since(began); took > 0 {
			t.Errorf("the close waited %v for the listener", took)
		}
	})
}

type nested struct{ *app.App }

func TestApplicationInsideAComponentIsAwaited(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cycle(t, provideA(j), app.Provide(func(*serviceA) nested {
			return nested{quiet(app.Provide(func() *phased { return &phased{name: "inner", j: j, takes: time.Second} }))}
		}))
		j.Expect(t, "build a", "start a", "inner", "inner", "stop a", "dispose a")
	})
}

func TestContextFailedSaysWhatInterruptedTheStart(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		var heard error
		cause := errors.New("the licence has expired")
		_ = quiet(
			app.Invoke(func(a *app.App) { a.Shutdown(cause) }),
			app.On(func(_ context.Context, e events.ContextFailed) error { heard = e.Err; return nil }),
		).Start(t.Context())
		if !errors.Is(heard, cause) {
			t.Errorf("ContextFailed.Err: %v", heard)
		}
	})
}

func TestInterruptedStart(t *testing.T) {
	blocked := app.Invoke(func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	})
	t.Run("by Close", func(t *testing.T) {
		bubble(t, func(t *testing.T, j *testkit.Journal) {
			a := quiet(provideA(j), blocked, journalContextEvents(j))
			time.AfterFunc(time.Second, func() { a.Shutdown(nil) })
			if err := a.Start(t.Context()); !errors.Is(err, app.ErrClosed) {
				t.Errorf("Start: %v", err)
			}
			testkit.NoError(t, a.Wait())
			j.Expect(t, "build a", "ContextFailed", "dispose a")
		})
	})
	t.Run("by its context", func(t *testing.T) {
		bubble(t, func(t *testing.T, j *testkit.Journal) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			if err := quiet(provideA(j), blocked).Start(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("Start: %v", err)
			}
			j.Expect(t, "build a", "dispose a")
		})
	})
	t.Run("by the timeout", func(t *testing.T) {
		bubble(t, func(t *testing.T, j *testkit.Journal) {
			err := quiet(provideA(j), blocked).Start(t.Context())
			testkit.ErrorContains(t, err, "start timeout of 1m0s", "invoke ", "state_test.go")
			j.Expect(t, "build a", "dispose a")
		})
	})
}

func TestTimeoutsSuggestTheirLikelyCause(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		blocks := app.Provide(func() *phased { return &phased{j: j, takes: 2 * time.Minute} })
		testkit.ErrorContains(t, quiet(blocks).Start(t.Context()), "start timeout", "app.Supervised()")
		testkit.ErrorContains(t, quiet(blocks, app.StartTimeout(30)).Start(t.Context()), "30ns (is a unit missing?)")
		testkit.ErrorContains(t, app.Validate(app.CloseTimeout(30)), "app.CloseTimeout", "30ns (is a unit missing?)")
		time.Sleep(time.Hour)
	})
}

func TestStartFailsIfItsLastListenerIsCutShort(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		a := quiet(provideA(j), app.On(func(ctx context.Context, _ events.ContextStarted) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		if err := a.Start(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("Start: %v", err)
		}
		j.Expect(t, "build a", "start a", "stop a", "dispose a")
	})
}

func TestStartContextEndsWithStart(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		ctx, cancel := context.WithCancel(t.Context())
		a := quiet(provideA(j))
		testkit.NoError(t, a.Start(ctx))
		cancel()
		synctest.Wait()
		expectState(t, a, "running")
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestRunEndsCleanlyWithItsContext(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		testkit.NoError(t, quiet(provideA(j)).Run(ctx))
		j.Expect(t, "build a", "start a", "stop a", "dispose a")
	})
}

func TestInterruptionOfAnInnerApplicationIsAFailure(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		outer := quiet(app.Provide(func() nested { return nested{quiet(app.Invoke(func(a *app.App) { a.Shutdown(nil) }))} }))
		testkit.ErrorContains(t, outer.Run(t.Context()), "start app_test.nested", "interrupted")
	})
}

type coded int

func (c coded) Error() string { return "coded" }
func (c coded) ExitCode() int { return int(c) }

func TestRunWaitsForACloseThatHasBegun(t *testing.T) {
	j, cause := &testkit.Journal{}, errors.New("an early failure")
	a := quiet(provideA(j), app.On(func(context.Context, events.ContextClosed) error {
		time.Sleep(20 * time.Millisecond) // real time, since Run handles signals
		return nil
	}))
	testkit.NoError(t, a.Start(t.Context()))
	a.Shutdown(cause)
	if err := a.Run(t.Context()); !errors.Is(err, cause) || !errors.Is(err, app.ErrClosed) {
		t.Errorf("Run: %v", err)
	}
	j.Expect(t, "build a", "start a", "stop a", "dispose a")
}

func TestExitCode(t *testing.T) {
	plain := errors.New("plain")
	for _, c := range []struct {
		err  error
		want int
	}{
		{nil, 0}, {plain, 1}, {coded(3), 3}, {coded(0), 0}, {coded(-1), 1}, {coded(256), 1},
		{errors.Join(plain, coded(3), coded(4)), 3}, {errors.Join(coded(0), plain), 1},
	} {
		if got := app.ExitCode(c.err); got != c.want {
			t.Errorf("ExitCode(%#v) = %d, want %d", c.err, got, c.want)
		}
	}
}
