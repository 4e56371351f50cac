package fxcompat_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

func appending(hooks ...fx.Hook) fx.Option {
	return fx.Invoke(func(lc fx.Lifecycle) {
		for _, hook := range hooks {
			lc.Append(hook)
		}
	})
}

func TestWhichStopsFollowAFailure(t *testing.T) {
	var j journal
	stop := func(name string) fx.Hook { return fx.Hook{OnStop: j.Step("stop " + name)} }
	failing := fx.Hook{OnStart: fail, OnStop: j.Step("stop failing")}
	annotated := func(annotations ...fx.Annotation) fx.Option {
		return fx.Options(fx.Provide(fx.Annotate(NewConfig, annotations...)), fx.Invoke(func(*Config) {}))
	}
	onStop := fx.OnStop(j.Step("stop annotated"))
	broken := fx.Invoke(func() error { return errBoom })

	for name, c := range map[string]struct {
		options []fx.Option
		want    []string
	}{
		"build: stop alone":           {[]fx.Option{appending(stop("a"), stop("b")), broken}, []string{"stop b", "stop a"}},
		"build: with a start":         {[]fx.Option{appending(j.hook("a"), stop("b")), broken}, nil},
		"build: annotated, alone":     {[]fx.Option{annotated(onStop), broken}, []string{"stop annotated"}},
		"build: annotated, in pair":   {[]fx.Option{annotated(fx.OnStart(func() {}), onStop), broken}, nil},
		"build: of the failing one":   {[]fx.Option{fx.Invoke(func(lc fx.Lifecycle) error { lc.Append(stop("a")); return errBoom })}, []string{"stop a"}},
		"build: of the panicking one": {[]fx.Option{fx.Invoke(func(lc fx.Lifecycle) { lc.Append(stop("a")); panic(errBoom) })}, []string{"stop a"}},
		"start: never reached":        {[]fx.Option{appending(j.hook("a")), appending(failing), appending(stop("b")), appending(j.hook("c"))}, []string{"start a", "stop b", "stop a"}},
		"start: stop after it":        {[]fx.Option{appending(failing, stop("a"))}, nil},
		"start: stop before it":       {[]fx.Option{appending(stop("a"), fx.StartHook(fail))}, []string{"stop a"}},
		"start: annotated":            {[]fx.Option{annotated(fx.OnStart(fail), onStop)}, nil},
		"start: annotated backwards":  {[]fx.Option{annotated(onStop, fx.OnStart(fail))}, nil},
		"stop: error and panic":       {[]fx.Option{appending(stop("a"), fx.StopHook(fail), fx.StopHook(func() { panic("x") }))}, []string{"stop a"}},
	} {
		t.Run(name, func(t *testing.T) {
			if err := cycle(app.Fx(c.options...)); !errors.Is(err, errBoom) {
				t.Errorf("got %v", err)
			}
			j.Expect(t, c.want...)
		})
	}
}

func TestHooksOfTheLoggersDependenciesAreToldApart(t *testing.T) {
	var j journal
	_ = cycle(app.Fx(
		fx.Provide(
			fx.Annotate(NewConfig, fx.OnStop(j.Step("stop config"))),
			fx.Annotate(NewDB, fx.OnStart(j.Step("start db")), fx.OnStop(j.Step("stop db"))),
		),
		fx.WithLogger(func(_ *DB, lc fx.Lifecycle) (fxevent.Logger, error) {
			lc.Append(fx.StopHook(j.cleanup("logger")))
			return nil, errBoom
		}),
	))
	j.Expect(t, "close logger", "stop config")
}

type closer struct{ j *journal }

func (c *closer) Close() { c.j.Add("closed by inference") }

func TestFxsValuesAreNeverClosedByInference(t *testing.T) {
	type handle interface{ Close() }
	var j journal
	testkit.NoError(t, cycle(
		app.Fx(fx.Provide(func() *closer { return &closer{&j} })),
		app.Provide(func(c *closer) handle { return c }),
	))
	j.Expect(t)
}

func TestLateHooks(t *testing.T) {
	var (
		j    journal
		kept fx.Lifecycle
	)
	a := newApp(app.Fx(fx.Populate(&kept), appending(fx.StartHook(func() { kept.Append(j.hook("from a start")) }), j.hook("a"))))
	testkit.NoError(t, a.Start(t.Context()))
	kept.Append(j.hook("while running"))
	j.Expect(t, "start a", "start from a start", "start while running")
	testkit.NoError(t, a.Close(t.Context()))
	j.Expect(t, "stop while running", "stop from a start", "stop a")

	kept.Append(j.hook("too late"))
	kept.Append(fx.StopHook(j.cleanup("after the close")))
	j.Expect(t, "close after the close")
}

func TestAbandonedBuild(t *testing.T) {
	for name, user := range map[string]fx.Option{
		"for an invoke": fx.Invoke(func(*Repo) {}),
		"for a logger":  fx.WithLogger(func(*Repo) fxevent.Logger { return fxevent.NopLogger }),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var j journal
				slowDB := func(lc fx.Lifecycle) *DB {
					lc.Append(fx.StopHook(j.cleanup("early")))
					time.Sleep(time.Hour)
					lc.Append(fx.StopHook(j.cleanup("late")))
					return &DB{}
				}
				err := cycle(app.StartTimeout(time.Second), app.Fx(
					fx.Provide(slowDB, func(*DB) *Repo { j.Add("built repo"); return nil }),
					user, fx.Invoke(func() { j.Add("invoked") }),
				))
				testkit.ErrorContains(t, err, "build *fxcompat_test.DB from", "start timeout")
				j.Expect(t, "close early")
				time.Sleep(2 * time.Hour)
				j.Expect(t, "close late")
			})
		})
	}
}

func TestInvokeDoesNotBeginAfterACloseDuringItsInputs(t *testing.T) {
	var (
		j journal
		a *app.App
	)
	a = newApp(app.Fx(fx.Provide(func() *DB { a.Shutdown(nil); return nil }), fx.Invoke(func(*DB) { j.Add("invoked") })))
	testkit.NoError(t, a.Run(t.Context()))
	j.Expect(t)
}

func TestTimeouts(t *testing.T) {
	slowBuild := fx.Invoke(func() { time.Sleep(time.Hour) })
	for name, c := range map[string]struct {
		options  []fx.Option
		timesOut bool
	}{
		"building has no limit":           {[]fx.Option{slowBuild}, false},
		"StartTimeout spares building":    {[]fx.Option{fx.StartTimeout(time.Second), slowBuild, appending(fx.StartHook(testkit.Sleeps(999 * time.Millisecond)))}, false},
		"StartTimeout bounds hooks":       {[]fx.Option{fx.StartTimeout(time.Second), appending(fx.StartHook(testkit.Sleeps(1001 * time.Millisecond)))}, true},
		"StartTimeout may be long":        {[]fx.Option{fx.Options(fx.StartTimeout(time.Hour)), appending(fx.StartHook(testkit.Sleeps(59 * time.Minute)))}, false},
		"hooks have a limit unstated":     {[]fx.Option{appending(fx.StartHook(testkit.Sleeps(61 * time.Second)))}, true},
		"one hook gets all StopTimeout":   {[]fx.Option{fx.StopTimeout(time.Minute), appending(fx.StopHook(testkit.Sleeps(time.Minute - 1)))}, false},
		"two hooks share all StopTimeout": {[]fx.Option{fx.StopTimeout(time.Minute), appending(fx.StopHook(testkit.Sleeps(10*time.Second)), fx.StopHook(testkit.Sleeps(49*time.Second)))}, false},
		"a later hook gets what is left":  {[]fx.Option{fx.StopTimeout(time.Minute), appending(fx.StopHook(testkit.Sleeps(49*time.Second)), fx.StopHook(testkit.Sleeps(10*time.Second)))}, false},
		"StopTimeout bounds hooks":        {[]fx.Option{fx.StopTimeout(time.Second), appending(fx.StopHook(testkit.Sleeps(2 * time.Second)))}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var j journal
				outermost := appending(fx.StopHook(func(ctx context.Context) { j.Add("live: " + errorText(ctx.Err())) }))
				err := cycle(app.Fx(outermost), app.Fx(c.options...))
				if errors.Is(err, context.DeadlineExceeded) != c.timesOut || err != nil && !c.timesOut {
					t.Errorf("got %v", err)
				}
				j.Expect(t, "live: yes")
			})
		})
	}
}

func errorText(err error) string {
	if err == nil {
		return "yes"
	}
	return err.Error()
}

func TestAppProvideMakesTheSameHooksConcurrent(t *testing.T) {
	type params struct {
		fx.In
		Lifecycle fx.Lifecycle
	}
	second := testkit.Sleeps(time.Second)
	constructors := []any{
		func(lc fx.Lifecycle) *DB { lc.Append(fx.StartStopHook(second, second)); return nil },
		func(p params) *Repo { p.Lifecycle.Append(fx.StartStopHook(second, second)); return nil },
		fx.Annotate(NewConfig, fx.OnStart(second), fx.OnStop(second)),
	}
	for want, provide := range map[time.Duration]app.Option{
		6 * time.Second: app.Fx(fx.Provide(constructors...)),
		2 * time.Second: app.Provide(constructors...),
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			testkit.NoError(t, cycle(provide, app.Fx(fx.Invoke(func(*DB, *Repo, *Config) {}))))
			if took := time.Since(began); took != want {
				t.Errorf("took %v, want %v", took, want)
			}
		})
	}
}

func TestOnlyFirstComponentsPrecedeFxsInvokes(t *testing.T) {
	var j journal
	testkit.NoError(t, cycle(
		app.Provide(func(*DB) (*Repo, func()) { j.Add("build repo"); return &Repo{}, j.cleanup("repo") }),
		app.Component(func() (*Config, func()) { j.Add("build lock"); return &Config{}, j.cleanup("lock") }, app.First()),
		app.Fx(fx.Supply(&DB{}), fx.Module("m", fx.Invoke(func(lc fx.Lifecycle, _ *DB) {
			j.Add("invoke")
			lc.Append(fx.StopHook(j.cleanup("db")))
		}))),
	))
	j.Expect(t, "build lock", "invoke", "build repo", "close repo", "close db", "close lock")
}

func TestInvokeThatManagesAnEbbValueOutlastsItsUsers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j journal
		testkit.NoError(t, cycle(
			app.Supply(&DB{}),
			app.Provide(NewRepo, func(*Repo) (*Server, func()) {
				return &Server{}, func() { time.Sleep(time.Second); j.Add("close server") }
			}),
			app.Fx(fx.Invoke(func(lc fx.Lifecycle, _ *DB) { lc.Append(j.hook("db")) })),
		))
		j.Expect(t, "start db", "close server", "stop db")
	})
}

func TestPhasesOrderWhatDoesNotDependOnFxsHooks(t *testing.T) {
	var j journal
	testkit.NoError(t, cycle(
		app.Component(func(lc fx.Lifecycle, _ *Config) *Server { lc.Append(j.hook("late")); return &Server{} }, app.InPhase(lifecycle.PhaseLate)),
		app.Component(func(lc fx.Lifecycle, _ *Config) *DB { lc.Append(j.hook("early")); return &DB{} }, app.InPhase(lifecycle.PhaseEarly)),
		app.Fx(fx.Provide(NewConfig), fx.Invoke(func(*Server) {}), appending(j.hook("fx"))),
	))
	j.Expect(t, "start early", "start fx", "start late", "stop late", "stop fx", "stop early")
}

func TestFxHookFollowsWhatWasBuiltBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j journal
		testkit.NoError(t, cycle(
			app.Provide(func() (*DB, func()) { return &DB{}, j.cleanup("db") }),
			app.Fx(fx.Invoke(Use), appending(fx.StopHook(func() { time.Sleep(time.Second); j.Add("stop") }))),
		))
		j.Expect(t, "stop", "close db")
	})
}

func TestGraphShowsEveryFxFunctionThatRan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newApp(app.Provide(NewRepo), app.Fx(fx.Provide(func() *DB { time.Sleep(time.Second); return nil })))
		testkit.NoError(t, a.Start(t.Context()))
		testkit.NoError(t, a.Close(t.Context()))
		if got := a.Graph().Components; len(got) != 2 || got[1].Name != "*fxcompat_test.DB" || got[1].Build.End.Sub(got[1].Build.Begin) != time.Second {
			t.Errorf("got %+v", got)
		}
	})
}
