package app_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

// timed takes as long to start as to stop.
type timed struct{ takes time.Duration }

func (c *timed) Start(context.Context) error { time.Sleep(c.takes); return nil }
func (c *timed) Stop(context.Context) error  { time.Sleep(c.takes); return nil }

type (
	graphLock   struct{}
	graphStore  struct{ timed }
	graphMailer struct{ timed }
	graphOrders struct{ timed }
	graphServer struct{ timed }
	graphRepo   struct{}
	graphEvent  struct{}
)

func (*graphMailer) hear(context.Context, graphEvent) error { return nil }

func newGraphStore() *graphStore { return &graphStore{timed{time.Second}} }

// everyKindOfOrder is ordered by First, an event, a dependency through a
// passive component, and a phase.
var everyKindOfOrder = app.Options(
	app.Component(func() *graphServer { return &graphServer{timed{time.Second}} }, app.InPhase(lifecycle.PhaseLate)),
	app.Provide(func(*graphRepo, events.Publisher[graphEvent]) *graphOrders { return &graphOrders{timed{time.Second}} }),
	app.Module("data", app.Module("sql", app.Provide(newGraphStore)), app.Provide(func(*graphStore) *graphRepo { return &graphRepo{} })),
	app.Provide(func() *graphMailer { return &graphMailer{timed{3 * time.Second}} }),
	app.Listen((*graphMailer).hear),
	app.Component(func() (*graphLock, func()) { return &graphLock{}, func() {} }, app.First()),
)

func shortName(c app.ComponentInfo) string { return strings.TrimPrefix(c.Name, "*app_test.graph") }

func infoOf(t *testing.T, g app.Graph, name string) app.ComponentInfo {
	t.Helper()
	i := slices.IndexFunc(g.Components, func(c app.ComponentInfo) bool { return shortName(c) == name })
	if i < 0 {
		t.Fatalf("no %s in %+v", name, g.Components)
	}
	return g.Components[i]
}

func namesOf(g app.Graph, ids []int) (names []string) {
	for _, id := range ids {
		names = append(names, shortName(g.Components[id]))
	}
	return names
}

// heldUpBy follows After from a component.
func heldUpBy(g app.Graph, c app.ComponentInfo, stage func(app.ComponentInfo) app.Stage) (names []string) {
	for id := stage(c).After; id >= 0; id = stage(g.Components[id]).After {
		names = append(names, shortName(g.Components[id]))
	}
	return names
}

func buildOf(c app.ComponentInfo) app.Stage { return c.Build }
func startOf(c app.ComponentInfo) app.Stage { return c.Start }
func closeOf(c app.ComponentInfo) app.Stage { return c.Close }

func tookOf(s lifecycle.Span) time.Duration { return s.End.Sub(s.Begin) }

func expectSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestGraphShowsTheWiringWithoutRunningIt(t *testing.T) {
	g := quiet(everyKindOfOrder, app.Provide(func() int { t.Error("a constructor ran"); return 0 })).Graph()

	store := infoOf(t, g, "Store")
	pc := reflect.ValueOf(newGraphStore).Pointer()
	_, line := runtime.FuncForPC(pc).FileLine(pc)
	expectSame(t, "origin", []string{store.Kind, store.Module, store.Func, store.Source},
		[]string{"constructor", "data.sql", "newGraphStore", fmt.Sprint("graph_test.go:", line)})
	expectSame(t, "state", store.State, lifecycle.Declared)
	expectSame(t, "closers", store.ClosedBy, []string{"Stop(ctx)"})
	orders := infoOf(t, g, "Orders")
	expectSame(t, "dependencies", namesOf(g, orders.DependsOn), []string{"Repo"})
	expectSame(t, "listeners", namesOf(g, orders.Notifies), []string{"Mailer"})
	for name, rank := range map[string]int{"Server": 0, "Orders": 1, "Store": 2, "Mailer": 2, "Lock": 3} {
		expectSame(t, "rank of "+name, infoOf(t, g, name).CloseRank, rank)
	}
}

func TestGraphForecastAgreesWithTheBuild(t *testing.T) {
	type pool struct{ timed }
	type risen struct{ timed }
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(everyKindOfOrder,
			app.Component(func() *pool { return &pool{} }, app.UsesAll()),
			app.Provide(func(*graphServer) *risen { return &risen{} }),
		)
		forecast := a.Graph()
		testkit.NoError(t, a.Start(t.Context()))
		for i, built := range a.Graph().Components {
			order := func(c app.ComponentInfo) []any {
				return []any{c.ID, c.Name, c.Phase, c.First, c.Assumes, c.DependsOn, c.Notifies, c.ClosedBy, c.CloseRank}
			}
			expectSame(t, built.Name, order(forecast.Components[i]), order(built))
		}
		expectSame(t, "risen phase", infoOf(t, forecast, "*app_test.risen").Phase, new(lifecycle.PhaseLate))
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestGraphShowsThatAnAliasDependsOnItsOwner(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		store := newGraphStore()
		a := quiet(app.Provide(func() *graphStore { return store }, func() lifecycle.Component { return store }))
		testkit.NoError(t, a.Start(t.Context()))
		alias := a.Graph().Components[1]
		expectSame(t, "the alias", []any{alias.DependsOn, len(alias.ClosedBy)}, []any{[]int{0}, 0})
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestGraphOfBrokenWiring(t *testing.T) {
	g := quiet(app.Provide(
		func(*graphRepo) *graphStore { return nil },
		func(*graphStore) *graphRepo { return nil },
		func(*graphLock) *graphServer { return nil },
		"not a function",
	), app.Fx(fx.Provide(42))).Graph()
	testkit.ErrorContains(t, g.Mistakes, "cycle", "want a function")
	expectSame(t, "state", infoOf(t, g, "Server").State, lifecycle.Declared)
}

func TestGraphTimesLeadAlongTheCriticalPath(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(everyKindOfOrder)
		testkit.NoError(t, a.Start(t.Context()))
		testkit.NoError(t, a.Close(t.Context()))
		g := a.Graph()
		expectSame(t, "start", tookOf(g.Start), 5*time.Second)
		expectSame(t, "close", tookOf(g.Close), 5*time.Second)
		expectSame(t, "reason", g.CloseReason, "Close was called")
		mailer := infoOf(t, g, "Mailer")
		expectSame(t, "the mailer", []time.Duration{tookOf(mailer.Start.Span), tookOf(mailer.Close.Span)}, []time.Duration{3 * time.Second, 3 * time.Second})
		// No link of either line is a dependency.
		expectSame(t, "start path", heldUpBy(g, infoOf(t, g, "Server"), startOf), []string{"Orders", "Mailer", "Lock"})
		expectSame(t, "close path", heldUpBy(g, infoOf(t, g, "Lock"), closeOf), []string{"Mailer", "Orders", "Server"})
	})
}

func TestGraphTellsWhatHeldAConstructorUp(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(app.Provide(
			// These two end together, and only one of them is needed.
			func(context.Context) *graphStore { time.Sleep(time.Second); return &graphStore{} },
			func(context.Context) *graphMailer { time.Sleep(time.Second); return &graphMailer{} },
			func(*graphStore) *graphRepo { time.Sleep(time.Second); return &graphRepo{} },
			func() *graphOrders { time.Sleep(time.Microsecond); return &graphOrders{} },
			func(*graphRepo) *graphServer { time.Sleep(time.Second); return &graphServer{} },
		))
		testkit.NoError(t, a.Start(t.Context()))
		g := a.Graph()
		expectSame(t, "build path", heldUpBy(g, infoOf(t, g, "Server"), buildOf), []string{"Orders", "Repo", "Store"})
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestGraphFollowsAStartAndACloseInProgress(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(everyKindOfOrder, app.Provide(func() int { time.Sleep(time.Second); return 0 }))
		at := func(d time.Duration, name string, state lifecycle.State, action string) app.Graph {
			t.Helper()
			time.Sleep(d)
			g := a.Graph()
			expectSame(t, name, infoOf(t, g, name).State, state)
			if len(g.Waiting) != 1 || g.Waiting[0].Action != action || !strings.Contains(g.Waiting[0].Subject, name) {
				t.Errorf("waiting for %+v, not to %s %s", g.Waiting, action, name)
			}
			return g
		}
		go a.Start(t.Context()) //nolint:errcheck // a failure would be in the result of Wait
		at(time.Second/2, "int", lifecycle.Building, "build")
		g := at(2*time.Second, "Mailer", lifecycle.Starting, "start")
		expectSame(t, "waiting to start", heldUpBy(g, infoOf(t, g, "Server"), startOf), []string{"Mailer", "Lock"})

		time.Sleep(time.Minute)
		a.Shutdown(nil)
		g = at(4*time.Second, "Mailer", lifecycle.Closing, "stop")
		expectSame(t, "the store", infoOf(t, g, "Store").State, lifecycle.Closed)
		expectSame(t, "waiting to close", heldUpBy(g, infoOf(t, g, "Lock"), closeOf)[0], "Mailer")
		testkit.NoError(t, a.Wait())
	})
}

func TestGraphKeepsEachFailureWithItsStage(t *testing.T) {
	errStart, errClose := errors.New("no start"), errors.New("no close")
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(app.Provide(func(lc fx.Lifecycle) (*graphStore, func() error) {
			lc.Append(fx.StartHook(func() error { return errStart }))
			return nil, func() error { return errClose }
		}), app.Component(func() *graphRepo { return nil }, app.Lazy()))
		testkit.ErrorContains(t, a.Start(t.Context()), "no start")
		g := a.Graph()
		store := infoOf(t, g, "Store")
		expectSame(t, "failures",
			[]bool{errors.Is(g.StartErr, errStart), errors.Is(store.Start.Err, errStart), errors.Is(store.Close.Err, errClose), errors.Is(store.Start.Err, errClose)},
			[]bool{true, true, true, false})
		expectSame(t, "an unused lazy component", infoOf(t, g, "Repo").State, lifecycle.Declared)

		a = quiet(app.Provide(func() (*graphStore, error) { return nil, errStart }))
		testkit.ErrorContains(t, a.Start(t.Context()), "no start")
		store = infoOf(t, a.Graph(), "Store")
		expectSame(t, "a failed constructor", []any{store.State, store.Build.Err, len(store.ClosedBy)}, []any{lifecycle.Failed, errStart, 0})
	})
}

func TestGraphListsListenersAndShutdownHooks(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(app.On(func(context.Context, events.ContextClosed) error { time.Sleep(time.Second); return nil }))
		release := make(chan struct{})
		_, err := a.AddShutdownHook("stuck", func(context.Context) error { <-release; return nil })
		testkit.NoError(t, errors.Join(err, a.Start(t.Context())))
		testkit.ErrorContains(t, a.Close(t.Context()), "given up on")

		g := a.Graph()
		slow := slices.DeleteFunc(g.Steps, func(s app.StepInfo) bool { return tookOf(s.Span) == 0 })
		if len(slow) != 2 || slow[0].Action != "deliver ContextClosed to" || slow[1].Subject != "stuck" || !slow[1].GivenUp || slow[1].Err == nil {
			t.Errorf("steps: %+v", slow)
		}
		if len(g.Waiting) != 1 || !g.Waiting[0].GivenUp {
			t.Errorf("waiting: %+v", g.Waiting)
		}
		close(release)
		synctest.Wait()
	})
}

func TestGraphShowsFunctionsInsideFx(t *testing.T) {
	bubble(t, func(t *testing.T, _ *testkit.Journal) {
		a := quiet(
			app.Provide(newGraphStore, func(*graphRepo) *graphOrders { return &graphOrders{} }),
			app.Fx(fx.Module("outer", fx.Module("inner", fx.Provide(
				func(*graphStore) *graphRepo { time.Sleep(time.Second); return &graphRepo{} },
				func(lc fx.Lifecycle, _ *graphRepo) *graphServer {
					server := &graphServer{timed{2 * time.Second}}
					lc.Append(fx.StartStopHook(server.Start, server.Stop))
					return server
				},
				func(lc fx.Lifecycle) *graphMailer {
					lc.Append(fx.StartHook(func() { time.Sleep(time.Second) }))
					return &graphMailer{}
				},
			))), fx.Invoke(func(*graphServer, *graphMailer) {})),
		)
		before := a.Graph()
		for user, used := range map[string][]string{"Orders": {"Repo"}, "Repo": {"Store"}, "Server": {"Repo"}, "Mailer": nil} {
			expectSame(t, user, namesOf(before, infoOf(t, before, user).DependsOn), used)
		}

		testkit.NoError(t, a.Start(t.Context()))
		g := a.Graph()
		expectSame(t, "components", len(g.Components), len(before.Components))
		server, mailer := infoOf(t, g, "Server"), infoOf(t, g, "Mailer")
		expectSame(t, "hooks", []any{server.ID, server.Kind, server.Module, server.State, server.ClosedBy, tookOf(server.Start.Span)},
			[]any{infoOf(t, before, "Server").ID, "fx", "outer.inner", lifecycle.Started, []string{"OnStop hook"}, 2 * time.Second})
		expectSame(t, "source", strings.HasPrefix(server.Source, "graph_test.go:"), true)
		expectSame(t, "a provider with no hook", tookOf(infoOf(t, g, "Repo").Build.Span), time.Second)
		expectSame(t, "fx's order", []any{mailer.Assumes, mailer.Start.After}, []any{true, server.ID})
		testkit.NoError(t, a.Close(t.Context()))
	})
}

func TestGraphResolvesFxModulesAsDigDoes(t *testing.T) {
	private := func(name string) fx.Option {
		return fx.Module(name, fx.Provide(newGraphStore, fx.Private), fx.Invoke(func(*graphStore) {}))
	}
	g := quiet(app.Fx(private("a"), private("b"),
		fx.Provide(func() *graphRepo { return nil }),
		fx.Module("c", fx.Decorate(func(r *graphRepo) *graphRepo { return r }), fx.Invoke(func(*graphRepo) {})),
		fx.Invoke(func(*graphRepo) {}),
	)).Graph()
	var edges [][]int
	for _, c := range g.Components {
		edges = append(edges, c.DependsOn)
	}
	expectSame(t, "edges", edges, [][]int{nil, {0}, nil, {2}, nil, {4}, {5}, {4}})
}

func TestGraphMayBeCalledAtAnyMoment(t *testing.T) {
	for range 10 {
		var a *app.App
		look := func() {
			g := a.Graph()
			for _, c := range g.Components {
				namesOf(g, slices.Concat(c.DependsOn, c.Notifies))
				// It is a copy, so the race detector has nothing to say about this.
				clear(c.DependsOn)
				clear(c.Notifies)
				clear(c.ClosedBy)
			}
		}
		a = quiet(
			app.Provide(func(context.Context, events.Publisher[graphEvent]) (*graphStore, func()) {
				look()
				return &graphStore{}, look
			}),
			app.Provide(func(context.Context) *graphMailer { look(); return &graphMailer{} }),
			app.Listen((*graphMailer).hear),
			app.On(func(context.Context, events.ContextEvent) error { look(); return nil }),
			app.Fx(
				fx.Provide(fx.Annotate(func(*graphStore) *graphRepo { look(); return nil }, fx.OnStop(func(*graphRepo) { look() }))),
				fx.Invoke(func(lc fx.Lifecycle, _ *graphRepo) { lc.Append(fx.StartHook(func() { lc.Append(fx.StopHook(look)) })) }),
			),
		)
		var watchers sync.WaitGroup
		for range 2 {
			watchers.Go(func() {
				for ; a.State() != app.StateClosed; runtime.Gosched() {
					look()
				}
			})
		}
		ctx := t.Context()
		testkit.NoError(t, errors.Join(a.Start(ctx), a.Stop(ctx), a.Start(ctx), a.Close(ctx)))
		watchers.Wait()
	}
}

func BenchmarkGraph(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var opts []app.Option
			for i := range n {
				opts = append(opts, app.Component(func() *timed { return &timed{} }, app.Named(fmt.Sprint(i)), app.InPhase(lifecycle.Phase(i%3))))
			}
			a := quiet(opts...)
			testkit.NoError(b, a.Start(b.Context()))
			for b.Loop() {
				a.Graph()
			}
			testkit.NoError(b, a.Close(b.Context()))
		})
	}
}
