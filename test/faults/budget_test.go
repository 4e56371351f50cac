//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

// These tests run in virtual time, with the default budget.

const budget = lifecycle.DefaultCloseTimeout

type closeFunc = func(context.Context) error

// stuck ignores its context until the test is over.
func stuck(t *testing.T) closeFunc {
	return func(context.Context) error {
		<-t.Context().Done()
		return nil
	}
}

// linkType is a type for each number, and takes no memory.
func linkType(i int) reflect.Type { return reflect.ArrayOf(i, reflect.TypeFor[struct{}]()) }

// link returns the constructor of linkType(i), with a cleanup.
func link(i int, cleanup closeFunc, needs ...reflect.Type) any {
	results := []reflect.Type{linkType(i), reflect.TypeFor[closeFunc]()}
	return reflect.MakeFunc(reflect.FuncOf(needs, results, false), func([]reflect.Value) []reflect.Value {
		return []reflect.Value{reflect.Zero(results[0]), reflect.ValueOf(cleanup)}
	}).Interface()
}

// chain returns components, numbered from 0, that must close in that order.
func chain(cleanups ...closeFunc) app.Option {
	links := make([]any, len(cleanups))
	for i, cleanup := range cleanups {
		if i == len(cleanups)-1 {
			links[i] = link(i, cleanup)
		} else {
			links[i] = link(i, cleanup, linkType(i+1))
		}
	}
	return app.Provide(links...)
}

// timedClose starts and closes an application, and times the close.
func timedClose(t *testing.T, options ...app.Option) (time.Duration, error) {
	t.Helper()
	a := quiet(options...)
	testkit.NoError(t, a.Start(t.Context()))
	began := time.Now()
	err := a.Close(t.Context())
	return time.Since(began), err
}

func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}

func TestChainOfHangingClosers(t *testing.T) {
	for _, hanging := range []int{1, 2, 3, 6, 20} {
		t.Run(fmt.Sprint(hanging), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var (
					journal  testkit.Journal
					cleanups []closeFunc
					want     []string
				)
				for i := range 2 * hanging {
					want = append(want, fmt.Sprint(i))
					cleanups = append(cleanups, func(ctx context.Context) error {
						if journal.Add(fmt.Sprint(i)); timeLeft(ctx) < 20*time.Millisecond {
							t.Errorf("closer %d has %v", i, timeLeft(ctx))
						}
						if i%2 == 0 {
							return stuck(t)(ctx)
						}
						return nil
					})
				}
				took, err := timedClose(t, chain(cleanups...))
				journal.Expect(t, want...)
				if took > budget {
					t.Errorf("the close took %v", took)
				}
				for i := range cleanups {
					if named := strings.Contains(err.Error(), "dispose "+linkType(i).String()); named != (i%2 == 0) {
						t.Errorf("closer %d: named is %v in\n%v", i, named, err)
					}
				}
				if stacks := strings.Count(err.Error(), ".stuck"); stacks < hanging {
					t.Errorf("%d stacks in\n%v", stacks, err)
				}
			})
		})
	}
}

func TestHangsInEveryStageOfOneCloseShareTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var left time.Duration
		took, err := timedClose(t,
			app.On(func(ctx context.Context, _ events.ContextClosed) error { return stuck(t)(ctx) }),
			app.Task(stuck(t)),
			app.Invoke(func(a *app.App) error { _, err := a.AddShutdownHook("stubborn", stuck(t)); return err }),
			chain(stuck(t), func(ctx context.Context) error { left = timeLeft(ctx); return nil }),
		)
		testkit.ErrorContains(t, err, "deliver ContextClosed", "task ", "shutdown hook stubborn", "dispose [0]")
		if took > budget || left < 50*time.Millisecond {
			t.Errorf("the close took %v, and the last closer had %v", took, left)
		}
	})
}

func TestShares(t *testing.T) {
	last := func(context.Context) error { return nil }
	for name, test := range map[string]struct {
		around      func(closeFunc) app.Option
		least, most time.Duration
	}{
		"80% if others wait": {func(f closeFunc) app.Option { return chain(f, last) }, 19 * time.Second, 20 * time.Second},
		"nearly all if none": {func(f closeFunc) app.Option { return chain(last, f) }, 23500 * time.Millisecond, budget},
		"less by CloseWithin": {func(f closeFunc) app.Option {
			return app.Component(link(0, f), app.CloseWithin(time.Second))
		}, 900 * time.Millisecond, time.Second},
		"more by CloseWithin": {func(f closeFunc) app.Option {
			return app.Options(app.Component(link(0, f, linkType(1)), app.CloseWithin(23*time.Second)), app.Provide(link(1, last)))
		}, 22 * time.Second, 23 * time.Second},
		"all of fx.StopTimeout": {func(f closeFunc) app.Option {
			return app.Fx(fx.StopTimeout(time.Minute), fx.Invoke(func(lc fx.Lifecycle) {
				lc.Append(fx.StopHook(last))
				lc.Append(fx.StopHook(f))
			}))
		}, time.Minute, 66 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// It tidies up after its context has ended, and is still awaited.
				took, err := timedClose(t, test.around(func(ctx context.Context) error {
					<-ctx.Done()
					time.Sleep(50 * time.Millisecond)
					return errPlanted
				}))
				if !errors.Is(err, errPlanted) || took < test.least || took > test.most {
					t.Errorf("took %v, want %v to %v: %v", took, test.least, test.most, err)
				}
			})
		})
	}
}

func TestSlowStepIsNamedWhileTheUserWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.WarnLevel)
		slow := func(context.Context) error { time.Sleep(5 * time.Second); return nil }
		a := app.New(app.WithLogger(zap.New(core)), app.Provide(func(lc fx.Lifecycle) *A {
			_ = slow(t.Context())
			lc.Append(fx.Hook{OnStart: slow, OnStop: slow})
			return nil
		}))
		go func() {
			if err := errors.Join(a.Start(t.Context()), a.Close(t.Context())); err != nil {
				t.Error(err)
			}
		}()
		for _, step := range []string{"build", "start", "stop"} {
			time.Sleep(4 * time.Second)
			synctest.Wait()
			lines := logs.TakeAll()
			if len(lines) != 1 || lines[0].ContextMap()["step"] != step || !strings.Contains(fmt.Sprint(lines[0].ContextMap()), "*faults.A") {
				t.Errorf("during %s, logged %v", step, lines)
			}
			time.Sleep(time.Second)
		}
		testkit.NoError(t, a.Wait())
	})
}

func TestSlowLoggerDoesNotSpendTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var left time.Duration
		cleanups := slices.Repeat([]closeFunc{func(ctx context.Context) error { left = timeLeft(ctx); return nil }}, 100)
		core, logs := observer.New(zap.DebugLevel)
		slow := zap.Hooks(func(zapcore.Entry) error { time.Sleep(90 * time.Millisecond); return nil })
		_, err := timedClose(t, chain(cleanups...), app.WithLogger(zap.New(core, slow)))
		if lines := logs.FilterMessage("dispose").Len(); err != nil || left < 23*time.Second || lines != len(cleanups) {
			t.Errorf("the last closer had %v, and %d were logged: %v", left, lines, err)
		}
	})
}
