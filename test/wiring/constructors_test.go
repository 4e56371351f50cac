package wiring_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"go.uber.org/dig"
	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

type (
	members   []*resA
	groupUser struct {
		fx.In
		Members members `group:"g"`
	}
	wholeGroup struct {
		fx.Out
		Members members `group:"g"`
	}
)

func inGroup(name string) any { return fx.Annotate(openA(name), fx.ResultTags(`group:"g"`)) }

func seesGroup(who string) app.Option {
	return app.Invoke(func(j *journal, in groupUser) {
		names := strings.Fields(labels(in.Members))
		slices.Sort(names)
		j.Add(who + " sees " + strings.Join(names, " "))
	})
}

func TestInAndOutStructs(t *testing.T) {
	type (
		Inner struct {
			dig.Out
			Store store `name:"primary"`
		}
		results struct {
			fx.Out
			Inner
			One  *resA   `group:"g"`
			Many []*resA `group:"g,flatten"`
		}
		Nested struct {
			dig.In
			A *resA
		}
		params struct {
			fx.In `ignore-unexported:"true"`

			Nested  Nested
			Absent  *resB `optional:"true"`
			Present *resA `optional:"true"`
			Log     *zap.Logger
			Hooks   fx.Lifecycle
			ignored *resC
		}
		soft struct {
			fx.In
			Members []*resA `group:"g,soft"`
		}
	)
	addOne := func(j *journal, in groupUser) wholeGroup {
		return wholeGroup{Members: append(in.Members, &resA{"added", j})}
	}
	runAll(t, map[string]expect{
		"every result is provided and closed": given(app.Provide(func(j *journal) results {
			return results{Inner: Inner{Store: &resB{"b", j}}, One: &resA{"x", j}, Many: []*resA{{"y", j}, {"z", j}}}
		}), seesPrimary(), seesGroup("user")).then("primary is b", "user sees x y z", "close b | close x | close y | close z"),
		"parameters": given(app.Provide(openA("a")), app.Invoke(func(j *journal, p params) {
			if p.Absent == nil && p.ignored == nil && p.Log != nil && p.Present == p.Nested.A {
				p.Hooks.Append(fx.Hook{OnStop: j.Step("stop user of " + p.Present.name)})
			}
		})).then("open a", "stop user of a", "close a"),
		"a soft group builds nothing": given(app.Provide(inGroup("eager")), app.Component(inGroup("lazy"), app.Lazy()),
			app.Invoke(func(j *journal, in soft) { j.Add("soft:" + labels(in.Members)) }),
		).then("open eager", "soft: eager", "close eager"),
		"an empty group": given(seesGroup("user")).then("user sees "),
		"a group shared with fx": given(app.Provide(inGroup("ebb")), app.Fx(fx.Provide(inGroup("fx"))), seesGroup("user")).
			then("open ebb | open fx", "user sees ebb fx", "close ebb"),
		"a decorated group": given(app.Provide(inGroup("a")), app.Decorate(addOne), seesGroup("user")).
			then("open a", "user sees a added", "close added", "close a"),
		"a group decorated in a module": given(app.Provide(inGroup("a")), app.Module("m", app.Decorate(addOne), seesGroup("m")), seesGroup("root")).
			then("open a", "m sees a added", "root sees a", "close added", "close a"),
		"a decorated group of fx's": given(app.Fx(fx.Provide(inGroup("fx"))), app.Decorate(addOne), seesGroup("user")).
			then("open fx", "user sees added fx", "close added"),
		"a variadic parameter is left empty": given(app.Provide(func(j *journal, rest ...*resB) *resA { return &resA{"a" + labels(rest), j} })).
			then("close a"),
	})
}

// These also pin the way into an fx.Annotate value, which fx does not export.
func TestAnnotations(t *testing.T) {
	const name = `name:"primary"`
	withCleanup := func(j *journal) (*resA, func(), error) { return &resA{"a", j}, func() { j.Add("cleanup") }, nil }
	namedA := app.Component(openA("a"), app.As[store](), app.Named("primary"))
	runAll(t, map[string]expect{
		"Provide": given(app.Provide(fx.Annotate(openA("a"), fx.As(new(store)), fx.ResultTags(name))), seesPrimary()).
			then("open a", "primary is a", "close a"),
		"Provide, as several types": given(
			app.Provide(fx.Annotate(openA("a"), fx.As(new(store)), fx.As(new(plugin)), fx.As(fx.Self()))), sees[plugin]("user"), sees[*resA]("own"),
		).then("open a", "user sees a", "own sees a", "close a"),
		"a cleanup": given(app.Provide(fx.Annotate(withCleanup, fx.ResultTags(`group:"g"`))), seesGroup("user")).then("user sees a", "cleanup"),
		"a cleanup, as several types": given(
			app.Provide(fx.Annotate(withCleanup, fx.As(new(store)), fx.As(new(plugin)))), sees[plugin]("user"),
		).then("user sees a", "cleanup"),
		"a func in an fx.Out is no cleanup": given(app.Provide(fx.Annotate(func(j *journal) (out struct {
			fx.Out
			A      *resA
			Reload func()
		}) {
			out.A, out.Reload = &resA{"a", j}, func() { j.Add("reload") }
			return out
		}, fx.ParamTags(""))), app.Invoke(func(reload func()) { reload() })).then("reload", "close a"),
		"hooks": given(app.Provide(fx.Annotate(openA("a"),
			fx.OnStart(func(a *resA) { a.j.Add("on start") }), fx.OnStop(func(a *resA) { a.j.Add("on stop") }),
		))).then("open a", "on start", "on stop"),
		"a context": given(namedA, app.Provide(fx.Annotate(
			func(ctx context.Context, j *journal, s store) (*resB, error) {
				return &resB{"user of " + s.Label(), j}, ctx.Err()
			},
			fx.ParamTags("", "", name), fx.OnStart(func(j *journal) { j.Add("on start") }),
		))).then("open a", "on start", "close user of a", "close a"),
		"From": given(app.Provide(openA("a")), app.Invoke(fx.Annotate(func(s store, j *journal) { j.Add("got " + s.Label()) }, fx.From(new(*resA))))).
			then("open a", "got a", "close a"),
		"a variadic group": given(app.Provide(inGroup("a")),
			app.Invoke(fx.Annotate(func(j *journal, all ...*resA) { j.Add("got" + labels(all)) }, fx.ParamTags("", `group:"g"`))),
		).then("open a", "got a", "close a"),
		"Supply": given(app.Supply(fx.Annotate(&resA{name: "a"}, fx.As(new(store)), fx.ResultTags(name))), seesPrimary()).then("primary is a"),
		"Decorate": given(namedA, seesPrimary(), app.Decorate(fx.Annotate(
			func(s store, j *journal) store { return &resB{"w(" + s.Label() + ")", j} }, fx.ParamTags(name), fx.ResultTags(name),
		))).then("open a", "primary is w(a)", "close w(a)", "close a"),
		"Override": given(namedA, seesPrimary(), app.Override(fx.Annotate(openB("b"), fx.As(new(store)), fx.ResultTags(name)))).
			then("open b", "primary is b", "close b"),
		"fx.Annotated": given(
			app.Provide(fx.Annotated{Group: "g,flatten", Target: func(j *journal) []*resA { return []*resA{{"x", j}} }}),
			app.Supply(fx.Annotated{Group: "g", Target: &resA{name: "y"}}), seesGroup("user"),
		).then("user sees x y", "close x"),
	})

	t.Run("Populate", func(t *testing.T) {
		var got store
		if cycle(t, namedA, app.Populate(fx.Annotate(&got, fx.ParamTags(name)))); got == nil || got.Label() != "a" {
			t.Errorf("got %v", got)
		}
	})
}

func TestCleanups(t *testing.T) {
	runAll(t, map[string]expect{
		"func()": given(app.Provide(func(j *journal) (*resA, func()) { return &resA{"a", j}, func() { j.Add("cleanup") } })).then("cleanup"),
		"func() error": given(app.Provide(func(j *journal) (*resA, func() error, error) { return &resA{"a", j}, (&resB{"b", j}).Close, nil })).
			then("close b"),
		"func(ctx) error":              given(app.Provide(func(j *journal) (int, func(context.Context) error) { return 1, j.Step("cleanup") })).then("cleanup"),
		"nil leaves it to the methods": given(app.Provide(func(j *journal) (*resA, func()) { return &resA{"a", j}, nil })).then("close a"),
		"after Stop": given(app.Provide(func(j *journal) (*service, func(context.Context) error) { return &service{"s", j}, j.Step("cleanup") })).
			then("start s", "stop s", "cleanup"),
		"after every result has stopped": given(app.Provide(func(j *journal) (*service, store, func(context.Context) error) {
			return &service{"x", j}, &service{"y", j}, j.Step("cleanup")
		})).then("start x", "start y", "stop y", "stop x", "cleanup"),
		"of an unmanaged value": given(app.Component(func(j *journal) (*service, func(context.Context) error) {
			return &service{"s", j}, j.Step("cleanup")
		}, app.Unmanaged())).then("cleanup"),
		"beside an OnStop hook": given(app.Provide(func(j *journal, lc fx.Lifecycle) (*resA, func(context.Context) error) {
			lc.Append(fx.Hook{OnStop: j.Step("hook")})
			return &resA{"a", j}, j.Step("cleanup")
		})).then("hook", "cleanup"),
	})
}

func TestFailedConstructorLeavesNothingToClose(t *testing.T) {
	j, broken := &journal{}, errors.New("broken")
	err := quiet(app.Supply(j), app.Provide(openA("a"), func(*resA) (*resB, func(), error) {
		return &resB{"half", j}, func() { j.Add("cleanup") }, broken
	})).Start(t.Context())
	if !errors.Is(err, broken) || strings.Contains(err.Error(), "makeFuncStub") {
		t.Errorf("got %v", err)
	}
	j.Expect(t, "open a", "close a")
}

func TestBuiltInParameters(t *testing.T) {
	var got *app.App
	j := &journal{}
	a := quiet(
		app.On(func(_ context.Context, e string) error { j.Add(e); return nil }),
		app.Provide(func(ctx context.Context, bus *events.Bus, p events.Publisher[string], _ fx.Shutdowner, a *app.App) (any, error) {
			got = a
			return a, errors.Join(events.Publish(ctx, bus, "bus"), p.Publish(ctx, "publisher"))
		}),
	)
	testkit.NoError(t, a.Start(t.Context()))
	testkit.NoError(t, a.Close(t.Context()))
	if j.Expect(t, "bus", "publisher"); got != a {
		t.Error("got another application")
	}
}

func TestOwnLogger(t *testing.T) {
	type settings struct{}
	logs := func(log *zap.Logger) { log.Info("user") }
	named := func(name string) any { return func(log *zap.Logger) *zap.Logger { return log.Named(name) } }
	for name, c := range map[string]struct {
		opts func(own *zap.Logger) app.Option
		want string
	}{
		"supplied":         {func(own *zap.Logger) app.Option { return app.Supply(own) }, "own"},
		"from fx":          {func(own *zap.Logger) app.Option { return app.Fx(fx.Supply(own)) }, "own"},
		"made from ebb's":  {func(*zap.Logger) app.Option { return app.Provide(named("made")) }, "ebb.made"},
		"ebb's, decorated": {func(*zap.Logger) app.Option { return app.Decorate(named("decorated")) }, "ebb.decorated"},
		"decorated, and made from settings that log": {func(own *zap.Logger) app.Option {
			return app.Options(app.Provide(func(settings) *zap.Logger { return own }, func(*zap.Logger) settings { return settings{} }),
				app.Decorate(named("decorated")))
		}, "own.decorated"},
	} {
		t.Run(name, func(t *testing.T) {
			core, lines := observer.New(zap.InfoLevel)
			cycle(t, app.WithLogger(zap.New(core).Named("ebb")), c.opts(zap.New(core).Named("own")), app.Module("m", app.Invoke(logs)))
			if got := lines.FilterMessage("user").All(); len(got) != 1 || got[0].LoggerName != c.want {
				t.Errorf("got %v, want one line from %q", got, c.want)
			}
		})
	}
}

func TestListenerWithSeveralReceiversEndsBeforeEachCloses(t *testing.T) {
	type receivers struct {
		fx.In
		A *resA
		B *resB
	}
	cycle(t,
		app.Provide(openA("a"), func(j *journal, _ *resA, _ *resC) *resB { return &resB{"b", j} }),
		app.Provide(func(_ *resA, bus *events.Bus) (*resC, func(context.Context) error) {
			return nil, func(ctx context.Context) error { return events.Publish(ctx, bus, "after b has closed") }
		}),
		app.Listen(func(in receivers, _ context.Context, e string) error { in.B.j.Add(e); return nil }),
	).Expect(t, "open a", "close b", "close a")
}
