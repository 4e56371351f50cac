package fxcompat_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

type printer struct{ testkit.Journal }

func (p *printer) Printf(format string, args ...any) { p.Add(fmt.Sprintf(format, args...)) }

func TestPrinterGetsFxsConsoleLines(t *testing.T) {
	var p printer
	testkit.NoError(t, cycle(app.Fx(fx.Logger(&p), fx.Provide(NewConfig))))
	text := strings.Join(p.Take(), "")
	for _, want := range []string{"[Fx] PROVIDE\t*fxcompat_test.Config", "[Fx] RUNNING", "[Fx] TERMINATED"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestLoggerHearsOfStartAndStop(t *testing.T) {
	for want, onStart := range map[string]func(context.Context) error{
		"Started Stopping OnStopExecuting OnStopExecuted Stopped":                                        nil,
		"OnStartExecuting OnStartExecuted RollingBack OnStopExecuting OnStopExecuted RolledBack Started": fail,
	} {
		var log eventLog
		_ = cycle(app.Fx(log.option(), fx.Invoke(func(lc fx.Lifecycle) {
			lc.Append(fx.StartStopHook(func() {}, func() {}))
			lc.Append(fx.Hook{OnStart: onStart})
		})))
		_, got, _ := strings.Cut(strings.Join(log.kinds(), " "), "Invoked OnStartExecuting OnStartExecuted ")
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestLoggerHearsNothingOfEbbsFunctions(t *testing.T) {
	var alone, beside eventLog
	options := fx.Options(fx.Supply(&Config{}), fx.Invoke(func(*Config) {}))
	testkit.NoError(t, cycle(app.Fx(alone.option(), options)))
	testkit.NoError(t, cycle(app.Fx(beside.option(), options),
		app.Provide(NewDB), app.Decorate(WrapDB), app.Invoke(Use), app.Component(func() int { return 0 }, app.First())))
	if got, want := beside.kinds(), alone.kinds(); !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

type loggerFunc func(fxevent.Event)

func (f loggerFunc) LogEvent(e fxevent.Event) { f(e) }

func TestPanickingLoggerSkipsNoHook(t *testing.T) {
	var j journal
	logger := loggerFunc(func(e fxevent.Event) {
		if _, ok := e.(*fxevent.OnStopExecuting); ok {
			panic("closed")
		}
	})
	testkit.NoError(t, cycle(app.Fx(
		fx.WithLogger(func() fxevent.Logger { return logger }),
		fx.Invoke(func(lc fx.Lifecycle) { lc.Append(j.hook("a")) }),
	)))
	j.Expect(t, "start a", "stop a")
}

func TestZapLoggerOfTheOptionsServesBothKinds(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	testkit.NoError(t, cycle(
		app.Fx(fx.Supply(zap.New(core)), fx.WithLogger(func(l *zap.Logger) fxevent.Logger { return &fxevent.ZapLogger{Logger: l} })),
		app.Invoke(func(l *zap.Logger) { l.Info("from ebb") }),
	))
	for _, message := range []string{"from ebb", "started"} {
		if logs.FilterMessage(message).Len() != 1 {
			t.Errorf("no %q in %v", message, logs.All())
		}
	}
}

type countingLifecycle struct {
	fx.Lifecycle
	appended *int
}

func (l countingLifecycle) Append(h fx.Hook) { *l.appended++; l.Lifecycle.Append(h) }

type codeShutdowner struct{ fx.Shutdowner }

func (s codeShutdowner) Shutdown(...fx.ShutdownOption) error {
	return s.Shutdowner.Shutdown(fx.ExitCode(9))
}

func TestFxsOwnPartsCanBeDecorated(t *testing.T) {
	var (
		j              journal
		inner, wrapper eventLog
		appended       int
	)
	a := newApp(app.Fx(
		inner.option(),
		fx.Decorate(
			func(lc fx.Lifecycle) fx.Lifecycle { return countingLifecycle{lc, &appended} },
			func(s fx.Shutdowner) fx.Shutdowner { return codeShutdowner{s} },
			func(fxevent.Logger) fxevent.Logger { return &wrapper },
		),
		fx.Invoke(func(lc fx.Lifecycle, s fx.Shutdowner, log fxevent.Logger) error {
			if log != &wrapper {
				t.Errorf("got a %T for the logger", log)
			}
			lc.Append(j.hook("a"))
			return s.Shutdown()
		}),
	))
	testkit.NoError(t, a.Start(t.Context()))
	if code, heard := app.ExitCode(a.Wait()), wrapper.kinds(); code != 9 || appended != 1 || !slices.Contains(heard, "Stopped") {
		t.Errorf("exit code %d, %d hooks seen, events %v", code, appended, heard)
	}
	j.Expect(t, "start a", "stop a")
	inner.Expect(t)
}

func TestFxsOwnPartsCanBeReplaced(t *testing.T) {
	fake := codeShutdowner{}
	var got fx.Shutdowner
	testkit.NoError(t, cycle(app.Fx(fx.Replace(fx.Annotate(fake, fx.As(new(fx.Shutdowner)))), fx.Populate(&got))))
	if got != fake {
		t.Errorf("got a %T", got)
	}
}

func TestPopulateExtractAndDotGraphSeeBothKinds(t *testing.T) {
	var (
		repo   *Repo
		fields struct{ DB *DB }
		graph  fx.DotGraph
	)
	testkit.NoError(t, cycle(
		app.Provide(NewRepo), app.Populate(&graph),
		app.Fx(fx.Provide(NewConfig, NewDB), fx.Populate(&repo), fx.Extract(&fields)), //nolint:staticcheck // still in use
	))
	if repo == nil || fields.DB == nil || !strings.Contains(string(graph), "NewDB") {
		t.Errorf("got %v, %v and %s", repo, fields.DB, graph)
	}
}

func TestEbbSeesAnnotatedSuppliesAndRootPrivates(t *testing.T) {
	type params struct {
		fx.In
		Config *Config
		Named  fmt.Stringer `name:"n"`
		Group  []term       `group:"g"`
		Absent *Repo        `optional:"true"`
	}
	var got params
	testkit.NoError(t, cycle(app.Invoke(func(p params) { got = p }), app.Fx(
		fx.Provide(NewConfig, fx.Private),
		fx.Supply(fx.Annotate(term("a"), fx.As(new(fmt.Stringer)), fx.ResultTags(`name:"n"`))),
		fx.Supply(fx.Annotated{Group: "g,flatten", Target: []term{"b", "c"}}),
		fx.Module("m", fx.Provide(NewRepo, fx.Private)),
	)))
	if got.Config == nil || got.Named != term("a") || len(got.Group) != 2 || got.Absent != nil {
		t.Errorf("got %+v", got)
	}
}

type embedding struct {
	name string
	fx.Option
}

func TestOptionEmbeddedInAnotherType(t *testing.T) {
	var j journal
	option := fx.Module("m", fx.Invoke(func(lc fx.Lifecycle) { lc.Append(j.hook("a")) }))
	testkit.NoError(t, cycle(app.Fx(embedding{"value", &embedding{"pointer", option}})))
	j.Expect(t, "start a", "stop a")
}

func TestOneOptionValueServesManyApplications(t *testing.T) {
	var log eventLog
	option := fx.Module("m", log.option(), fx.ErrorHook(),
		fx.Provide(NewConfig, fx.Annotate(NewDB, fx.OnStop(func(*DB) {}))), fx.Invoke(Use))
	before := option.String()
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			if err := cycle(app.Fx(option), app.Provide(NewRepo)); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if after := option.String(); after != before {
		t.Errorf("the option changed from %s to %s", before, after)
	}
}

func TestShutdowner(t *testing.T) {
	for name, c := range map[string]struct {
		calls [][]fx.ShutdownOption
		want  int
	}{
		"no code":        {[][]fx.ShutdownOption{nil}, 0},
		"a code":         {[][]fx.ShutdownOption{{fx.ExitCode(3)}}, 3},
		"the code holds": {[][]fx.ShutdownOption{{fx.ExitCode(3)}, nil}, 3},
		"the last code":  {[][]fx.ShutdownOption{{fx.ExitCode(3)}, {fx.ExitCode(4)}}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			err := newApp(app.Fx(fx.Invoke(func(lc fx.Lifecycle, s fx.Shutdowner) {
				for _, options := range c.calls {
					_ = s.Shutdown(options...)
				}
				lc.Append(j.hook("a"))
			}))).Run(t.Context())
			if code := app.ExitCode(err); code != c.want {
				t.Errorf("exit code %d (%v), want %d", code, err, c.want)
			}
			j.Expect(t, "start a", "stop a")
		})
	}
}

func TestExitCodeOutlivesAFailedStop(t *testing.T) {
	for asked, want := range map[int]int{0: 1, 3: 3} {
		err := newApp(app.Fx(appending(fx.StopHook(fail)), fx.Invoke(func(s fx.Shutdowner) error { return s.Shutdown(fx.ExitCode(asked)) }))).Run(t.Context())
		if code := app.ExitCode(err); code != want {
			t.Errorf("asked for %d and got %d, want %d", asked, code, want)
		}
	}
}

func TestDefaultYieldsToFx(t *testing.T) {
	var got term
	fallback := app.Component(func() term { return "default" }, app.Default())
	testkit.NoError(t, cycle(fallback, app.Populate(&got), app.Fx(fx.Supply(term("fx")))))
	if got != "fx" {
		t.Errorf("got %q", got)
	}
}

func TestLinesOnStandardError(t *testing.T) {
	defer func(original *os.File) { os.Stderr = original }(os.Stderr)
	for name, c := range map[string]struct {
		option fx.Option
		lines  int
	}{
		"no logger":               {fx.Provide(NewConfig), 3},
		"fx.NopLogger":            {fx.NopLogger, 0},
		"a failure all the same":  {fx.Options(fx.NopLogger, appending(fx.StopHook(fail))), 1},
		"a mistake, and not fx's": {fx.Provide(NewDB, NewRepo, CyclicConfig), 1},
	} {
		file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
		testkit.NoError(t, err)
		os.Stderr = file
		a := app.New(app.Fx(c.option))
		_, _ = a.Start(t.Context()), a.Close(t.Context())
		testkit.NoError(t, file.Close())
		text, err := os.ReadFile(file.Name())
		testkit.NoError(t, err)
		if strings.Count(string(text), "\n") != c.lines {
			t.Errorf("%s: want %d lines, got:\n%s", name, c.lines, text)
		}
	}
}
