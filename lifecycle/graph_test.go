package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a graph whose nodes record the end of each step.
type rig struct {
	*lifecycle.Graph
	*testkit.Journal
	t *testing.T
}

func withRig(t *testing.T, test func(*testing.T, rig)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, rig{Graph: lifecycle.NewGraph(lifecycle.Config{}), Journal: &testkit.Journal{}, t: t})
	})
}

func (r rig) takes(d time.Duration, entry string) func(context.Context) error {
	return func(context.Context) error {
		time.Sleep(d)
		r.Journal.Add(entry)
		return nil
	}
}

func (r rig) service(name string, d time.Duration, node lifecycle.Node) *lifecycle.Handle {
	node.Name, node.Hooks = name, []lifecycle.Hook{{Start: r.takes(d, name), Stop: r.takes(d, name)}}
	return r.Graph.Add(node)
}

func (r rig) resource(name string, d time.Duration, node lifecycle.Node) *lifecycle.Handle {
	node.Name, node.Hooks = name, []lifecycle.Hook{{Dispose: r.takes(d, name)}}
	return r.Graph.Add(node)
}

func (r rig) expectClose(want ...string) {
	r.t.Helper()
	testkit.NoError(r.t, r.Start(r.t.Context()))
	r.Take()
	testkit.NoError(r.t, r.Close(r.t.Context()))
	r.Expect(r.t, want...)
}

func after(handles ...*lifecycle.Handle) lifecycle.Node { return lifecycle.Node{DependsOn: handles} }

func TestNoWaves(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.service("b", 4*time.Second, after(r.Graph.Add(after(r.service("a", time.Second, after())))))
		r.service("d", time.Second, after(r.service("c", 4*time.Second, after())))
		for _, walk := range []func(context.Context) error{r.Start, r.Stop, r.Start, r.Close} {
			began := time.Now()
			testkit.NoError(t, walk(t.Context()))
			if took := time.Since(began); took != 5*time.Second {
				t.Errorf("the walk took %v", took)
			}
		}
	})
}

func TestPassiveNodeHasNoPhase(t *testing.T) {
	withRig(t, func(_ *testing.T, r rig) {
		r.service("late", time.Second, lifecycle.Node{Phase: new(lifecycle.PhaseLate)})
		r.resource("unrelated", 0, after())
		r.service("early", time.Second, lifecycle.Node{Phase: new(lifecycle.PhaseEarly), DependsOn: []*lifecycle.Handle{r.resource("its resource", 0, after())}})
		r.service("default", time.Second, after())
		r.expectClose("unrelated", "late", "default", "early", "its resource")
	})
}

func TestPreferenceYieldsOnlyToADependency(t *testing.T) {
	withRig(t, func(_ *testing.T, r rig) {
		a := r.service("a", 3*time.Second, after())
		b := r.service("b", 2*time.Second, after(a))
		c := r.service("c", time.Second, lifecycle.Node{Phase: new(lifecycle.PhaseLate)})
		r.Prefer(a, b)
		r.Prefer(a, c)
		r.Prefer(c, b)
		r.expectClose("b", "a", "c")
	})
}

// Components that all publish and hear one event prefer each other like this.
func TestMutualPreferencesArePlannedQuickly(t *testing.T) {
	g := lifecycle.NewGraph(lifecycle.Config{})
	handles := make([]*lifecycle.Handle, 400)
	for i := range handles {
		handles[i] = g.Add(lifecycle.Node{})
	}
	for _, user := range handles {
		for _, dependency := range handles {
			g.Prefer(user, dependency)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	testkit.NoError(t, g.Start(ctx))
}

func TestAssumptionKeepsWhatItCan(t *testing.T) {
	withRig(t, func(_ *testing.T, r rig) {
		r.resource("resource", 0, after())
		r.service("default", time.Second, after())
		late := r.service("late", time.Second, lifecycle.Node{Phase: new(lifecycle.PhaseLate)})
		r.Assume(r.service("early", time.Second, lifecycle.Node{Phase: new(lifecycle.PhaseEarly)}), late)
		r.expectClose("late", "default", "early", "resource")
	})
}

func TestLongChainOfHangsEndsWithinTheBudget(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		last := r.resource("healthy", time.Millisecond, after())
		var names []string
		for i := range 30 {
			node := after(last)
			node.Name = fmt.Sprint("hanger ", i, ":")
			node.Hooks = []lifecycle.Hook{{Dispose: func(ctx context.Context) error {
				if ctx.Err() != nil {
					t.Errorf("%s got a dead context", node.Name)
				}
				<-t.Context().Done()
				return nil
			}}}
			last, names = r.Graph.Add(node), append(names, node.Name)
		}
		began := time.Now()
		testkit.ErrorContains(t, r.Close(t.Context()), names...)
		if took := time.Since(began); took > lifecycle.DefaultCloseTimeout {
			t.Errorf("Close took %v", took)
		}
		r.Expect(t, "healthy")
	})
}

func TestShares(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		began := time.Now()
		overrun := []lifecycle.Hook{{Dispose: func(ctx context.Context) error {
			<-ctx.Done()
			r.Journal.Add(time.Since(began).String())
			return nil
		}}}
		r.Graph.Add(lifecycle.Node{Hooks: overrun})
		r.Graph.Add(lifecycle.Node{Hooks: overrun, DependsOn: []*lifecycle.Handle{r.resource("waits", 0, after())}})
		testkit.NoError(t, r.Close(t.Context()))
		r.Expect(t, "19.5s", "waits", "24.5s")
	})
}

func TestOverrunIsForced(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.Graph.Add(lifecycle.Node{Hooks: []lifecycle.Hook{
			{Dispose: func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, Force: r.Step("forced")},
			{Dispose: func(context.Context) error { return errors.New("failed in time") }, Force: r.Step("forced needlessly")},
		}})
		testkit.ErrorContains(t, r.Close(t.Context()), "deadline exceeded", "failed in time")
		r.Expect(t, "forced")
	})
}

func TestLateStartIsStopped(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.Graph.Add(lifecycle.Node{Name: "slow", Hooks: []lifecycle.Hook{
			{Start: r.takes(time.Hour, "started"), Stop: r.Step("stopped"), Dispose: r.Step("disposed")},
			{Stop: r.Step("follower stopped")},
		}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		testkit.ErrorContains(t, r.Start(ctx), "start slow", "given up on", "time.Sleep")
		testkit.NoError(t, r.Close(t.Context()))
		r.Expect(t, "disposed")
		time.Sleep(time.Hour)
		r.Expect(t, "started", "follower stopped", "stopped")
	})
}

func TestStartThatIsLateButBeforeItsTurnIsStoppedInOrder(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.Graph.Add(lifecycle.Node{Name: "slow", DependsOn: []*lifecycle.Handle{r.resource("dependency", 0, after())}, Hooks: []lifecycle.Hook{
			{Start: r.takes(2*time.Second, "started"), Stop: r.takes(5*time.Second, "stopped"), Dispose: r.Step("disposed")},
		}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		testkit.ErrorContains(t, r.Start(ctx), "given up on")
		time.Sleep(2 * time.Second) // as listeners and shutdown hooks would
		testkit.NoError(t, r.Close(t.Context()))
		r.Expect(t, "started", "stopped", "disposed", "dependency")
	})
}

func TestCloseAwaitsANodeAddedMeanwhile(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.resource("on time", 2*time.Second, after())
		time.AfterFunc(time.Second, func() { r.resource("late", 5*time.Second, after()) })
		testkit.NoError(t, r.Close(t.Context()))
		r.Expect(t, "on time", "late")
		if err := r.Start(t.Context()); !errors.Is(err, lifecycle.ErrClosed) {
			t.Errorf("Start: %v", err)
		}
	})
}

func TestHandleOfAnotherGraphIsRefused(t *testing.T) {
	defer func() { testkit.ErrorContains(t, fmt.Errorf("%v", recover()), "another Graph") }()
	lifecycle.NewGraph(lifecycle.Config{}).Add(after(lifecycle.NewGraph(lifecycle.Config{}).Add(after())))
}
