package wiring_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

var (
	openA = opens[resA]
	openB = opens[resB]
	openC = opens[resC]
)

type primary struct {
	fx.In
	Store store `name:"primary"`
}

func seesPrimary() app.Option {
	return app.Invoke(func(j *journal, in primary) { j.Add("primary is " + in.Store.Label()) })
}

func TestModules(t *testing.T) {
	shared := app.Module("shared", app.Provide(openA("a")), sees[*resA]("shared"))
	private := func(name string) app.Option { return app.Component(openA(name), app.Private()) }
	runAll(t, map[string]expect{
		"one value counts once": given(app.Module("x", shared), app.Module("y", shared), shared).
			then("open a", "shared sees a", "close a"),
		"each has its own private value": given(
			app.Module("x", private("x"), sees[*resA]("x"), app.Module("inner", sees[*resA]("inner"))),
			app.Module("y", private("y"), sees[*resA]("y")),
		).then("open x", "open y", "x sees x", "inner sees x", "y sees y", "close x | close y"),
		"a private value hides a public one": given(
			app.Provide(openA("public")), app.Module("x", private("x"), sees[*resA]("x")), sees[*resA]("root"),
		).then("open public", "open x", "x sees x", "root sees public", "close public | close x"),
		"fx.Private is app.Private": given(
			app.Module("x", app.Provide(openA("x"), fx.Private), sees[*resA]("x")),
			app.Module("y", app.Supply(&resA{name: "y"}, fx.Private), sees[*resA]("y")),
		).then("open x", "x sees x", "y sees y", "close x"),
		"a private value hides one of fx's": given(
			app.Fx(fx.Supply(&resA{name: "fx"})), app.Module("x", private("x"), sees[*resA]("x")), sees[*resA]("root"),
		).then("open x", "x sees x", "root sees fx", "close x"),
		"Into collects private values": given(
			app.Module("x", app.Component(openA("x"), app.Private(), app.Into[plugin]())),
			app.Module("y", app.Component(openA("y"), app.Private(), app.Into[plugin]())),
			seesAll[plugin](),
		).then("open x", "open y", "all: x y", "close x | close y"),
	})
}

func TestPrivateValueIsHiddenFromFx(t *testing.T) {
	err := app.Validate(app.Supply(&journal{}), app.Module("x", app.Component(openA("a"), app.Private())), app.Fx(fx.Invoke(func(*resA) {})))
	testkit.ErrorContains(t, err, "app.Fx", "which nothing provides")
}

func TestModuleNameIsInLogsAndErrors(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	broken := errors.New("broken")
	a := app.New(app.WithLogger(zap.New(core)), app.Module("shop", app.Module("db",
		app.Provide(func(log *zap.Logger) (*resA, error) { log.Info("hello"); return nil, broken }),
	)))
	err := a.Start(t.Context())
	testkit.ErrorContains(t, err, `module "shop.db"`, "options_test.go:", "broken")
	if got := logs.FilterMessage("hello").All(); len(got) != 1 || got[0].LoggerName != "shop.db" || !errors.Is(err, broken) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestAsAndNamed(t *testing.T) {
	runAll(t, map[string]expect{
		"one value under every type": given(
			app.Component(openA("a"), app.As[store](), app.As[plugin](), app.As[store]()),
			sees[store]("store"), sees[plugin]("plugin"), sees[*resA]("own"),
		).then("open a", "store sees a", "plugin sees a", "own sees a", "close a"),
		"its own type gives way": given(
			app.Component(openA("x"), app.As[store]()), app.Provide(openA("y")), sees[store]("store"), sees[*resA]("own"),
		).then("open x", "open y", "store sees x", "own sees y", "close x | close y"),
		"its own type gives way to fx": given(
			app.Component(openA("x"), app.As[store]()), app.Fx(fx.Supply(&resA{name: "fx"})), sees[*resA]("own"),
		).then("open x", "own sees fx", "close x"),
		"the name applies to the interface": given(
			app.Component(openA("x"), app.As[store]()), app.Component(openA("y"), app.As[store](), app.Named("primary")),
			seesPrimary(), sees[store]("plain"),
		).then("open x", "open y", "primary is y", "plain sees x", "close x | close y"),
		"fx takes a named interface": given(
			app.Component(openA("a"), app.As[store](), app.Named("primary")),
			app.Fx(fx.Invoke(func(j *journal, in primary) { j.Add("fx sees " + in.Store.Label()) })),
		).then("open a", "fx sees a", "close a"),
	})
}

func TestInto(t *testing.T) {
	member := func(name string, opts ...app.ComponentOption) app.Option {
		return app.Component(func(j *journal) plugin { return &resA{name, j} }, append(opts, app.Into[plugin]())...)
	}
	runAll(t, map[string]expect{
		"by Order and then registration": given(
			member("c", app.Order(1)), member("a"), member("b"), member("first", app.Order(-1)), seesAll[plugin](),
		).then("all: first a b c", "close a | close b | close c | close first"),
		"empty":          given(seesAll[plugin]()).then("all:"),
		"twice is once":  given(member("a", app.Into[plugin]()), seesAll[plugin]()).then("all: a", "close a"),
		"concrete types": given(app.Component(openA("a"), app.Into[*resA]()), seesAll[*resA]()).then("open a", "all: a", "close a"),
		"several collections": given(member("a", app.Into[store]()), seesAll[plugin](), seesAll[store]()).
			then("all: a", "all: a", "close a"),
		"the reader closes first": given(
			app.Provide(func(j *journal, _ app.All[plugin]) *resB { return &resB{"reader", j} }), member("a"), member("b"),
		).then("close reader", "close a | close b"),
		"lazy members wait for a reader": given(member("a", app.Lazy())).then(),
		"decorated": given(member("a"), member("b"), seesAll[plugin](),
			app.Decorate(func(all app.All[plugin]) app.All[plugin] { return all[1:] }),
		).then("all: b", "close a | close b"),
		"read by fx": given(member("a"), app.Fx(fx.Invoke(func(j *journal, all app.All[plugin]) { j.Add("fx:" + labels(all)) }))).
			then("fx: a", "close a"),
		"supplied whole": given(app.Supply(app.All[plugin]{&resA{name: "a"}}), seesAll[plugin]()).then("all: a"),
	})
}

func TestLazy(t *testing.T) {
	lazy := app.Component(openA("a"), app.Lazy())
	user := func(j *journal, _ *resA) *resB { return openB("b")(j) }
	runAll(t, map[string]expect{
		"unneeded":              given(lazy).then(),
		"needed by a lazy one":  given(lazy, app.Component(user, app.Lazy())).then(),
		"decorated, not needed": given(lazy, app.Decorate(wraps("w")), app.Module("m", app.Decorate(wraps("m")))).then(),
		"decorated beside an eager one": given(lazy, app.Provide(openB("b")),
			app.Decorate(func(a *resA, b *resB) (*resA, *resB) { return a, b }),
		).then("open b", "close b"),
		"needed":              given(lazy, app.Provide(user)).then("open a", "open b", "close b", "close a"),
		"needed by DependsOn": given(lazy, app.Component(openB("b"), app.DependsOn[*resA]())).then("open a", "open b", "close b", "close a"),
		"needed by fx":        given(lazy, app.Fx(fx.Invoke(func(*resA) {}))).then("open a", "close a"),
		"blocking, unneeded": given(app.Component(func(_ context.Context, j *journal) *resA { return openA("a")(j) }, app.Lazy())).
			then(),
	})
}

func TestDefault(t *testing.T) {
	fallback := app.Module("lib", app.Component(openA("default"), app.As[store](), app.Default()), sees[store]("lib"))
	mine := func(j *journal) store { return openB("mine")(j) }
	hidden := app.Component(openA("default"), app.Default(), app.Private())
	runAll(t, map[string]expect{
		"alone":         given(fallback).then("open default", "lib sees default", "close default"),
		"beaten later":  given(fallback, app.Provide(mine)).then("open mine", "lib sees mine", "close mine"),
		"beaten before": given(app.Provide(mine), fallback).then("open mine", "lib sees mine", "close mine"),
		"beaten by fx":  given(fallback, app.Fx(fx.Provide(mine))).then("open mine", "lib sees mine"),
		"beaten by fx.Supply": given(fallback, app.Fx(fx.Supply(fx.Annotate(&resB{name: "mine"}, fx.As(new(store)))))).
			then("lib sees mine"),
		"not beaten by fx.Private": given(fallback, app.Fx(fx.Module("m", fx.Provide(func() *resB { return nil }, fx.Private)))).
			then("open default", "lib sees default", "close default"),
		"not beaten by another module's private one": given(fallback, app.Module("m", app.Component(mine, app.Private()))).
			then("open default", "open mine", "lib sees default", "close default | close mine"),
		"not beaten through its concrete type": given(fallback, app.Provide(openA("other"))).
			then("open default", "open other", "lib sees default", "close default | close other"),
		"private, beaten from an outer module": given(app.Module("outer",
			app.Component(openA("outer"), app.Private()), app.Module("inner", hidden, sees[*resA]("inner")),
		)).then("open outer", "inner sees outer", "close outer"),
		"a member, beaten by one of its type": given(
			app.Component(openA("default"), app.Into[plugin](), app.Default()), app.Component(openA("mine"), app.Into[plugin]()), seesAll[plugin](),
		).then("open mine", "all: mine", "close mine"),
		"what only it needs is not missed": given(
			app.Component(func(*resC) store { return nil }, app.Default()), app.Provide(mine),
		).then("open mine", "close mine"),
		"overridden": given(fallback, app.Override(mine)).then("open mine", "lib sees mine", "close mine"),
	})
}

func TestOverride(t *testing.T) {
	original := app.Provide(openA("real"))
	asStore := app.Component(openA("real"), app.As[store]())
	runAll(t, map[string]expect{
		"the original never runs": given(app.Override(openA("fake")), original, sees[*resA]("user")).
			then("open fake", "user sees fake", "close fake"),
		"the later wins": given(original, app.Override(openA("x")), app.Override(openA("y"))).then("open y", "close y"),
		"by a value":     given(original, app.Override(app.Supply(&resA{name: "fake"})), sees[*resA]("user")).then("user sees fake"),
		"of a value":     given(app.Supply(&resA{name: "real"}), app.Override(openA("fake"))).then("open fake", "close fake"),
		"by the interface": given(asStore, app.Override(func(j *journal) store { return openB("fake")(j) }), sees[store]("user")).
			then("open fake", "user sees fake", "close fake"),
		"by a Component": given(asStore, app.Override(app.Component(openB("fake"), app.As[store]())), sees[store]("user")).
			then("open fake", "user sees fake", "close fake"),
		"two interfaces by one fake type": given(asStore, app.Component(openC("real"), app.As[plugin]()),
			app.Override(app.Component(openB("x"), app.As[store]()), app.Component(openB("y"), app.As[plugin]())),
			sees[store]("store"), sees[plugin]("plugin"),
		).then("open x", "open y", "store sees x", "plugin sees y", "close x | close y"),
		"keeps As, Into and Order": given(
			app.Component(openB("b"), app.Into[plugin]()), app.Component(openA("real"), app.As[store](), app.Into[plugin](), app.Order(-1)),
			app.Override(openA("fake")), sees[store]("user"), seesAll[plugin](),
		).then("open b", "open fake", "user sees fake", "all: fake b", "close b | close fake"),
		"its own Order wins": given(
			app.Component(openA("real"), app.Into[plugin](), app.Order(-1)), app.Component(openB("b"), app.Into[plugin]()),
			app.Override(app.Component(openA("fake"), app.Order(1))), seesAll[plugin](),
		).then("open fake", "open b", "all: b fake", "close b | close fake"),
		"keeps Lazy": given(app.Component(openA("real"), app.Lazy()), app.Override(openA("fake"))).then(),
		"keeps First": given(app.Provide(openB("b")), app.Component(openA("real"), app.First()), app.Override(openA("fake"))).
			then("open fake", "open b", "close b", "close fake"),
		"of two at once": given(asStore, app.Component(openB("real"), app.As[plugin]()),
			app.Override(func(j *journal) (*resA, *resB) { return &resA{"x", j}, &resB{"y", j} }), sees[plugin]("user"),
		).then("user sees x", "close x | close y"),
		"of a private one": given(app.Module("m", app.Component(openA("real"), app.Private()), sees[*resA]("m")), app.Override(openA("fake"))).
			then("open fake", "m sees fake", "close fake"),
		"of its own module's private one": given(original, sees[*resA]("root"),
			app.Module("m", app.Component(openA("m"), app.Private()), app.Override(openA("fake")), sees[*resA]("m")),
		).then("open real", "open fake", "root sees real", "m sees fake", "close fake | close real"),
		"of a named one": given(app.Component(openA("real"), app.As[store](), app.Named("primary")),
			app.Override(app.Component(openA("fake"), app.Named("primary"))), seesPrimary(),
		).then("open fake", "primary is fake", "close fake"),
		"is decorated":  given(original, app.Decorate(wraps("w")), app.Override(openA("fake"))).then("open fake", "close w(fake)", "close fake"),
		"by fx.Replace": given(app.Fx(fx.Provide(openA("real")), fx.Replace(&resA{name: "fake"})), sees[*resA]("user")).then("user sees fake"),
		"reaches fx": given(original, app.Override(openA("fake")), app.Fx(fx.Invoke(func(j *journal, a *resA) { j.Add("fx sees " + a.name) }))).
			then("open fake", "fx sees fake", "close fake"),
		"of ebb's logger, twice": given(app.Override(func() *zap.Logger { panic("replaced") }), app.Override(zap.NewNop)).then(),
	})
}

func TestDecorate(t *testing.T) {
	original := app.Provide(openA("a"))
	runAll(t, map[string]expect{
		"the original closes after its wrapper": given(original, app.Decorate(wraps("w")),
			app.Provide(func(j *journal, a *resA) *resB { return &resB{"user of " + a.name, j} }),
		).then("open a", "close user of w(a)", "close w(a)", "close a"),
		"from the root inwards": given(original, app.Decorate(wraps("root")), sees[*resA]("root"),
			app.Module("x", app.Decorate(wraps("x")), app.Module("y", app.Decorate(wraps("y")), sees[*resA]("y")), sees[*resA]("x")),
			app.Module("z", sees[*resA]("z")),
		).then("open a", "root sees root(a)", "y sees y(x(root(a)))", "x sees x(root(a))", "z sees root(a)",
			"close y(x(root(a)))", "close x(root(a))", "close root(a)", "close a"),
		"passed through": given(original, app.Decorate(func(a *resA) *resA { return a })).then("open a", "close a"),
		"not taken":      given(original, app.Decorate(openA("b")), sees[*resA]("user")).then("open a", "open b", "user sees b", "close a | close b"),
		"with a cleanup": given(original, app.Decorate(func(j *journal, a *resA) (*resA, func()) { return a, func() { j.Add("cleanup") } })).
			then("open a", "cleanup", "close a"),
		"a private value is hidden from outer decorators": given(original, app.Decorate(wraps("root")),
			app.Module("m", app.Component(openA("m"), app.Private(), app.Unmanaged()), sees[*resA]("m")),
		).then("open a", "open m", "m sees m", "close root(a)", "close a"),
		"a value of fx's": given(app.Fx(fx.Supply(&resA{name: "fx"})), app.Decorate(wraps("w")), sees[*resA]("user")).
			then("user sees w(fx)", "close w(fx)"),
		"a value of fx's, in a module": given(app.Fx(fx.Supply(&resA{name: "fx"})), app.Module("m", app.Decorate(wraps("w")), sees[*resA]("m"))).
			then("m sees w(fx)", "close w(fx)"),
		"seen by fx": given(original, app.Decorate(wraps("w")), app.Fx(fx.Invoke(func(j *journal, a *resA) { j.Add("fx sees " + a.name) }))).
			then("open a", "fx sees w(a)", "close w(a)", "close a"),
	})
}

// fx lets a decorator depend on a user of what it decorates, and may then ask
// for that user twice.
func TestCycleThroughFxDecoratorBuildsOnce(t *testing.T) {
	decorated := app.Options(app.Supply(&resA{name: "a"}), app.Fx(fx.Decorate(func(a *resA, _ *resB) *resA { return a }), fx.Invoke(func(*resB) {})))
	user := func(j *journal, _ *resA) *resB { return openB("b")(j) }
	runAll(t, map[string]expect{
		"plain": given(decorated, app.Provide(user)).then("open b", "close b"),
		"blocking": given(decorated, app.Provide(func(_ context.Context, j *journal, a *resA) *resB { return user(j, a) })).
			then("open b", "close b"),
	})

	t.Run("a member of a group is refused, since it would be there twice", func(t *testing.T) {
		j := &journal{}
		member := fx.Annotate(func(j *journal, a *resA) (*resB, *resC) { return user(j, a), nil }, fx.ResultTags("", `group:"g"`))
		testkit.ErrorContains(t, quiet(app.Supply(j), decorated, app.Provide(member)).Start(t.Context()), "cycle", "options_test.go:")
		j.Expect(t, "open b", "close b")
	})
}

func TestDependsOn(t *testing.T) {
	runAll(t, map[string]expect{
		"orders all three steps": given(
			app.Component(func(j *journal) *service { j.Add("build user"); return &service{"user", j} }, app.DependsOn[store]()),
			app.Provide(func(j *journal) store { j.Add("build store"); return &service{"store", j} }),
		).then("build store", "build user", "start store", "start user", "stop user", "stop store"),
		"a collection": given(app.Component(openB("b"), app.DependsOn[app.All[plugin]]()), app.Component(openA("a"), app.Into[plugin]())).
			then("open a", "open b", "close b", "close a"),
		"a value of fx's": given(app.Component(openB("b"), app.DependsOn[*resA]()), app.Fx(fx.Provide(func(j *journal, lc fx.Lifecycle) *resA {
			a := openA("a")(j)
			lc.Append(fx.StopHook(a.Close))
			return a
		}))).then("open a", "open b", "close b", "close a"),
	})
}

func TestFirst(t *testing.T) {
	lock := func(j *journal, _ *resB) *resA { return openA("lock")(j) }
	runAll(t, map[string]expect{
		"with its dependencies": given(app.Provide(openC("other"), openB("config")), app.Component(lock, app.First())).
			then("open config", "open lock", "open other", "close other", "close lock", "close config"),
		"by phase": given(app.Component(openA("a"), app.First()), app.Component(openB("early"), app.First(), app.InPhase(lifecycle.PhaseEarly))).
			then("open early", "open a", "close a", "close early"),
		"before fx's invokes": given(app.Fx(fx.Module("m", fx.Invoke(func(j *journal) { j.Add("invoke") }))), app.Component(openA("a"), app.First())).
			then("open a", "invoke", "close a"),
	})
}

func TestPopulate(t *testing.T) {
	var (
		plain store
		named primary
		all   app.All[plugin]
	)
	cycle(t, app.Populate(&plain, &named, &all),
		app.Component(openA("a"), app.As[store](), app.Into[plugin](), app.Lazy()),
		app.Component(openB("b"), app.As[store](), app.Named("primary")))
	if got := labels([]labelled{plain, named.Store}) + labels(all); got != " a b a" {
		t.Errorf("got %q", got)
	}
}

func TestErrorFailsBeforeAnyConstructor(t *testing.T) {
	j, unset := &journal{}, errors.New("PORT is not set")
	err := quiet(app.Supply(j), app.Provide(openA("a")), app.Module("web", app.Error(nil, unset))).Start(t.Context())
	if !errors.Is(err, unset) {
		t.Errorf("got %v", err)
	}
	j.Expect(t)
	cycle(t, app.Error(), app.Error(nil))
}

func TestOptionsServeManyApplicationsAtOnce(t *testing.T) {
	opts := app.Module("m",
		app.Component(openA("real"), app.As[store](), app.Into[plugin]()), app.Override(app.Component(openA("fake"), app.As[labelled]())),
		app.Provide(fx.Annotate(openB("b"), fx.As(new(plugin)), fx.OnStop(func(j *journal) { j.Add("hook") }))),
		app.Supply(fx.Annotate(&resC{name: "c"}, fx.As(new(store)), fx.ResultTags(`name:"primary"`))), seesPrimary(),
	)
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			j := &journal{}
			a := quiet(app.Supply(j), opts)
			if err := errors.Join(a.Start(t.Context()), a.Close(t.Context())); err != nil {
				t.Error(err)
			}
			j.Expect(t, "open fake", "open b", "primary is c", "close fake | hook")
		})
	}
	running.Wait()
}

func TestOrderOfBuildingIsRepeatable(t *testing.T) {
	type readers struct {
		fx.In
		Members []*resA `group:"g"`
	}
	opts := []app.Option{app.Invoke(func(readers) {})}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		opts = append(opts, app.Component(fx.Annotate(openA(name), fx.ResultTags(`group:"g"`)), app.Unmanaged()))
	}
	first := cycle(t, opts...).Take()
	for range 10 {
		if again := cycle(t, opts...).Take(); len(again) != 5 || !slices.Equal(first, again) {
			t.Fatalf("got %q, then %q", first, again)
		}
	}
}
