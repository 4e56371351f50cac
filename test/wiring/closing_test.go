package wiring_test

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

// Each of these has one life-cycle method, and the tests combine them.
type (
	hasStart    struct{ j *journal }
	hasRun      struct{ j *journal }
	hasStop     struct{ j *journal }
	hasDispose  struct{ j *journal }
	hasShutdown struct{ j *journal }
	hasCloseCtx struct{ j *journal }
	hasCloseErr struct{ j *journal }
	hasClose    struct{ j *journal }
)

func (h hasStart) Start(ctx context.Context) error       { return h.j.Step("Start")(ctx) }
func (h hasRun) Run(ctx context.Context) error           { <-ctx.Done(); return h.j.Step("Run")(ctx) }
func (h hasStop) Stop(ctx context.Context) error         { return h.j.Step("Stop")(ctx) }
func (h hasDispose) Dispose(ctx context.Context) error   { return h.j.Step("Dispose")(ctx) }
func (h hasShutdown) Shutdown(ctx context.Context) error { return h.j.Step("Shutdown")(ctx) }
func (h hasCloseCtx) Close(ctx context.Context) error    { return h.j.Step("Close(ctx)")(ctx) }
func (h hasCloseErr) Close() error                       { h.j.Add("Close() error"); return nil }
func (h hasClose) Close()                                { h.j.Add("Close()") }

// builds provides a value whose type is known only once it is built.
func builds(build func(j *journal) any, opts ...app.ComponentOption) expect {
	return given(app.Component(build, opts...))
}

func TestFirstDisposerIsTheOnlyOne(t *testing.T) {
	type (
		all struct {
			hasDispose
			hasShutdown
			hasCloseCtx
			hasStop
		}
		shutdown struct {
			hasShutdown
			hasCloseErr
			hasStop
		}
		closeCtx struct {
			hasCloseCtx
			hasStop
		}
		closeErr struct {
			hasCloseErr
			hasStop
		}
		closeQuiet struct {
			hasClose
			hasStop
		}
		component struct {
			hasStart
			hasStop
			hasClose
		}
		runner struct {
			hasRun
			hasStop
			hasClose
		}
	)
	newRunner := func(j *journal) any { return &runner{hasRun{j}, hasStop{j}, hasClose{j}} }
	runAll(t, map[string]expect{
		"Dispose":                         builds(func(j *journal) any { return all{hasDispose{j}, hasShutdown{j}, hasCloseCtx{j}, hasStop{j}} }).then("Dispose"),
		"Shutdown":                        builds(func(j *journal) any { return &shutdown{hasShutdown{j}, hasCloseErr{j}, hasStop{j}} }).then("Shutdown"),
		"Close(ctx)":                      builds(func(j *journal) any { return &closeCtx{hasCloseCtx{j}, hasStop{j}} }).then("Close(ctx)"),
		"Close() error":                   builds(func(j *journal) any { return &closeErr{hasCloseErr{j}, hasStop{j}} }).then("Close() error"),
		"Close()":                         builds(func(j *journal) any { return &closeQuiet{hasClose{j}, hasStop{j}} }).then("Close()"),
		"a lone Stop":                     builds(func(j *journal) any { return hasStop{j} }).then("Stop"),
		"a lone Start":                    builds(func(j *journal) any { return hasStart{j} }).then(),
		"a lone Run":                      builds(func(j *journal) any { return hasRun{j} }).then(),
		"a component":                     builds(func(j *journal) any { return &component{hasStart{j}, hasStop{j}, hasClose{j}} }).then("Start", "Stop", "Close()"),
		"a supervised one is stopped too": builds(newRunner, app.Supervised()).then("Run | Stop", "Close()"),
		"a supervised one with a cleanup is stopped too": given(app.Component(func(j *journal) (any, func(context.Context) error) {
			return &struct {
				hasRun
				hasStop
			}{hasRun{j}, hasStop{j}}, j.Step("cleanup")
		}, app.Supervised())).then("Run | Stop", "cleanup"),
	})
}

// stuck is a server whose graceful way to close never finishes.
type stuck struct{ hasCloseErr }

func (stuck) Shutdown(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }

type stuckWrapper struct{ *resA }

func (stuckWrapper) Shutdown(ctx context.Context) error { return stuck{}.Shutdown(ctx) }

func TestOverrunIsForcedByClose(t *testing.T) {
	for name, c := range map[string]expect{
		"its own Close": builds(func(j *journal) any { return stuck{hasCloseErr{j}} }).then("Close() error"),
		"never a borrowed one": given(app.Provide(openA("a"), func(a *resA) stuckWrapper { return stuckWrapper{a} })).
			then("open a", "close a"),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				j := &journal{}
				a := quiet(app.Supply(j), app.CloseTimeout(time.Second), app.Options(c.opts...))
				testkit.NoError(t, a.Start(t.Context()))
				if err := a.Close(t.Context()); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
				j.Expect(t, c.want...)
			})
		})
	}
}

func TestOnlyWhatWasBuiltIsClosed(t *testing.T) {
	newService := func(j *journal) *service { return &service{"s", j} }
	runAll(t, map[string]expect{
		"unmanaged":            given(app.Component(newService, app.Unmanaged())).then(),
		"unmanaged, passed on": given(app.Component(newService, app.Unmanaged()), app.Provide(func(s *service) store { return s })).then(),
		"nil":                  given(app.Provide(func() (io.Closer, *resA) { return nil, nil })).then(),
		"typed nil":            given(app.Provide(func() io.Closer { return (*resA)(nil) })).then(),
		"a nil func":           given(app.Provide(func() closerFunc { return nil })).then(),
		"an embedded nil":      given(app.Provide(func() *byInterface { return &byInterface{} }, func() byPointer { return byPointer{} })).then(),
		"with its own OnStop": given(app.Provide(func(j *journal, lc fx.Lifecycle) (*service, *resA) {
			lc.Append(fx.Hook{OnStop: j.Step("hook")})
			return newService(j), &resA{"a", j}
		})).then("hook"),
		"with only an OnStart": given(app.Provide(func(j *journal, lc fx.Lifecycle) *resA {
			lc.Append(fx.Hook{OnStart: j.Step("hook")})
			return &resA{"a", j}
		})).then("hook", "close a"),
		"from fx, passed on": given(app.Fx(fx.Provide(openA("a"))), app.Provide(func(a *resA) store { return a })).then("open a"),
		"embedded in a value from fx": given(
			app.Fx(fx.Provide(func(j *journal) *byPointer { return &byPointer{&resA{"a", j}} })), app.Provide(func(p *byPointer) store { return p.resA }),
		).then(),
	})
}

func TestSuppliedValuesAreLeftAlone(t *testing.T) {
	j := &journal{}
	s := &service{"s", j}
	cycle(t, app.Supply(s, &resA{"a", j}), app.Provide(func(a *resA) store { return a }))
	cycle(t, app.Provide(func() store { return s }), app.Supply(s))
	j.Expect(t)
}

func TestStandardStreamsStayOpen(t *testing.T) {
	type console struct{ *os.File }
	cycle(t, app.Provide(func() (io.Reader, io.Writer, console) { return os.Stdin, os.Stdout, console{os.Stderr} }))
	for _, f := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if _, err := f.Stat(); errors.Is(err, os.ErrClosed) {
			t.Errorf("%s was closed", f.Name())
		}
	}
}

type (
	closerFunc func() error
	closerList []*journal
	closerMap  map[string]*journal
	// batch cannot be compared with ==.
	batch struct {
		j     *journal
		items []int
		on    func()
		extra [1]any
	}
)

func (f closerFunc) Close() error { return f() }
func (l closerList) Close() error { l[0].Add("close"); return nil }
func (m closerMap) Close() error  { m[""].Add("close"); return nil }
func (b batch) Close() error      { b.j.Add("close"); return nil }

// aliased provides a value, and the same value under another type.
func aliased[T io.Closer](build func(*journal) T) expect {
	return given(app.Provide(build, func(v T) io.Closer { return v })).then("close")
}

func TestAliasesCloseOnce(t *testing.T) {
	newBatch := func(j *journal) batch { return batch{j, []int{1}, func() {}, [1]any{map[int]int{}}} }
	runAll(t, map[string]expect{
		"a func":                           aliased(func(j *journal) closerFunc { return func() error { j.Add("close"); return nil } }),
		"a slice":                          aliased(func(j *journal) closerList { return closerList{j} }),
		"a map":                            aliased(func(j *journal) closerMap { return closerMap{"": j} }),
		"a struct":                         aliased(newBatch),
		"two structs that only look alike": given(app.Provide(newBatch, func(j *journal) io.Closer { return newBatch(j) })).then("close", "close"),
		"two results":                      given(app.Provide(func(j *journal) (*resA, store) { a := &resA{"a", j}; return a, a })).then("close a"),
		"a component": given(app.Provide(func(j *journal) *service { return &service{"s", j} }, func(s *service) store { return s })).
			then("start s", "stop s"),
		"a member of a collection": given(app.Component(openA("a"), app.Into[plugin]()), app.Provide(func(all app.All[plugin]) store { return all[0] })).
			then("open a", "close a"),
		"what another embeds": given(
			app.Provide(func(j *journal) *byPointer { return &byPointer{&resA{"a", j}} }, func(p *byPointer) store { return p.resA }),
		).then("close a"),
		"what another embeds by value": given(
			app.Provide(func(j *journal) *byValue { return &byValue{resA: resA{"a", j}} }, func(v *byValue) store { return &v.resA }),
		).then("close a"),
	})
}

func TestAliasDependsOnItsOwner(t *testing.T) {
	var shared *service
	cycle(t, app.Provide(
		func(j *journal) *service { shared = &service{"owner", j}; return shared },
		func() store { return shared },
		func(j *journal, _ store) plugin { return &service{"user", j} },
	)).Expect(t, "start owner", "start user", "stop user", "stop owner")
}

type (
	byPointer struct{ *resA }
	byValue   struct {
		_ int
		resA
	}
	byInterface    struct{ io.Closer }
	nested         struct{ byPointer }
	generic[T any] struct {
		*resA
		_ T
	}
	// These three have a Close of their own.
	ownClose          struct{ *resA }
	ownValueClose     struct{ *resA }
	ownGeneric[T any] struct {
		*resA
		_ T
	}
	// shallow gets Close from the nearer field.
	shallow struct {
		nested
		*resB
	}
	ownStop struct{ *service }
	// tiny has a method that the compiler inlines into its wrappers.
	tiny        struct{ closed int }
	tinyWrapper struct{ *tiny }
)

func (o *ownClose) Close() error      { o.j.Add("close own"); return nil }
func (o ownValueClose) Close() error  { o.j.Add("close own"); return nil }
func (o *ownGeneric[T]) Close() error { o.j.Add("close own"); return nil }
func (t *tiny) Close()                { t.closed++ }

func (o ownStop) Stop(ctx context.Context) error { return o.j.Step("stop own")(ctx) }

func TestPromotedMethods(t *testing.T) {
	over := func(wrap func(*resA) any) expect { return given(app.Provide(openA("a"), wrap)) }
	borrowed := func(wrap func(*resA) any) expect { return over(wrap).then("open a", "close a") }
	own := func(wrap func(*resA) any) expect { return over(wrap).then("open a", "close own", "close a") }
	runAll(t, map[string]expect{
		"pointer":            borrowed(func(a *resA) any { return &byPointer{a} }),
		"value":              borrowed(func(a *resA) any { return byPointer{a} }),
		"interface":          borrowed(func(a *resA) any { return &byInterface{a} }),
		"nested":             borrowed(func(a *resA) any { return &nested{byPointer{a}} }),
		"nested interfaces":  borrowed(func(a *resA) any { return byInterface{&byInterface{nested{byPointer{a}}}} }),
		"generic":            borrowed(func(a *resA) any { return &generic[string]{resA: a} }),
		"unnamed":            borrowed(func(a *resA) any { return struct{ io.Closer }{a} }),
		"declared":           own(func(a *resA) any { return &ownClose{a} }),
		"declared on value":  own(func(a *resA) any { return &ownValueClose{a} }),
		"declared, generic":  own(func(a *resA) any { return &ownGeneric[*int]{resA: a} }),
		"declared, embedded": own(func(a *resA) any { return &struct{ ownClose }{ownClose{a}} }),
		"from its own field": own(func(a *resA) any { return &byPointer{&resA{"own", a.j}} }),
		"from the nearer":    own(func(a *resA) any { return &shallow{nested{byPointer{a}}, &resB{"own", a.j}} }),
		"an input by value": given(app.Provide(func(j *journal) hasClose { return hasClose{j} }, func(h hasClose) any { return &struct{ hasClose }{h} })).
			then("Close()"),
		"equal fields of two components": given(app.Provide(
			func(j *journal) *byValue { return &byValue{resA: resA{"a", j}} }, func(j *journal) store { return &byValue{resA: resA{"a", j}} },
		)).then("close a", "close a"),
		"a component": given(app.Provide(func(j *journal) *service { return &service{"s", j} }, func(s *service) any { return struct{ *service }{s} })).
			then("start s", "stop s"),
		"a component with its own Stop": given(app.Provide(func(j *journal) *service { return &service{"s", j} }, func(s *service) any { return ownStop{s} })).
			then("start s", "stop own", "stop s"),
		"filled in later": given(app.Provide(func() *byInterface { return &byInterface{} }),
			app.Invoke(func(j *journal, b *byInterface) { b.Closer = &resA{"late", j} }),
		).then("close late"),
		"filled in later with an input": given(app.Provide(openA("a"), func(*resA) *byInterface { return &byInterface{} }),
			app.Invoke(func(a *resA, b *byInterface) { b.Closer = a }),
		).then("open a", "close a"),
		"from itself": given(app.Provide(func() *byInterface { b := &byInterface{}; b.Closer = b; return b })).then(),
	})
}

func TestInlinedPromotedMethod(t *testing.T) {
	value := &tiny{}
	cycle(t, app.Provide(func() *tiny { return value }, func(v *tiny) (tinyWrapper, *tinyWrapper) { return tinyWrapper{v}, &tinyWrapper{v} }))
	if value.closed != 1 {
		t.Errorf("closed %d times", value.closed)
	}
}

func TestEmbeddedStructIsNotReadWhileInUse(t *testing.T) {
	type wrapper struct{ tiny }
	done := make(chan struct{})
	cycle(t, app.Provide(func() *wrapper {
		w := &wrapper{}
		go func() { defer close(done); w.closed = 0 }() // the race detector would see a copy
		return w
	}), app.Invoke(func() { <-done }))
}

// empty has nowhere to keep a journal, and all pointers to it may be equal.
type empty[T any] struct{}

var emptyCloses atomic.Int32

func (*empty[T]) Close() error { emptyCloses.Add(1); return nil }

func TestZeroSizeTypes(t *testing.T) {
	newEmpty := func() *empty[int] { return &empty[int]{} }
	type group struct {
		fx.In
		Members []io.Closer `group:"g"`
	}
	for name, c := range map[string]struct {
		opt  app.Option
		want int32
	}{
		"two types":        {app.Provide(newEmpty, func(*empty[int]) *empty[bool] { return &empty[bool]{} }), 2},
		"two constructors": {app.Provide(newEmpty, func() io.Closer { return newEmpty() }), 2},
		"passed on":        {app.Provide(newEmpty, func(e *empty[int]) io.Closer { return e }), 1},
		"embedded":         {app.Provide(newEmpty, func(e *empty[int]) io.Closer { return byInterface{e} }), 1},
		"as two types":     {app.Provide(fx.Annotate(newEmpty, fx.As(new(io.Closer)), fx.As(fx.Self()))), 1},
		"from a group": {app.Provide(
			fx.Annotate(newEmpty, fx.As(new(io.Closer)), fx.ResultTags(`group:"g"`)), func(in group) io.Closer { return in.Members[0] },
		), 1},
	} {
		emptyCloses.Store(0)
		if cycle(t, c.opt); emptyCloses.Load() != c.want {
			t.Errorf("%s: closed %d times, want %d", name, emptyCloses.Load(), c.want)
		}
	}
}
