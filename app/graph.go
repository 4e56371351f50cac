package app

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/ebb/ebb/internal/assembly"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// Graph is a copy of an application's structure and progress. It holds no
// component's value, though its errors may quote a panic's.
type Graph struct {
	State State
	// Components are in order of registration. The functions inside Fx come
	// last, each once it has run, since fx does not reveal them sooner.
	Components []ComponentInfo
	// Mistakes is what is wrong with the wiring outside Fx, or nil.
	Mistakes error

	// Start is the latest start, building included, and StartErr its failure.
	Start    lifecycle.Span
	StartErr error
	// Close begins when it is asked for, and has CloseTimeout to end.
	Close        lifecycle.Span
	CloseTimeout time.Duration
	// CloseReason says what asked for it, and CloseCause with what error.
	CloseReason string
	CloseCause  error

	// Waiting lists the steps that a start or close is waiting for, or has given
	// up on and that still run, oldest first.
	Waiting []StepInfo
	// Steps lists the other work that has been waited for since Start began:
	// listeners of the context events, cancelled tasks and shutdown hooks.
	Steps []StepInfo
}

// ComponentInfo describes a component, or another registered function.
type ComponentInfo struct {
	// ID is its index in Graph.Components, and never changes.
	ID int
	// Name is the type that it provides, or else its function.
	Name string
	// Kind is "constructor", "supply", "decorator", "collection", "invoke",
	// "populate", "task" or "listener"; or "fx" for a function inside Fx, with
	// the hooks that it appended.
	Kind string
	// Func is the function's name, and Source its file and line.
	Func, Source string
	// Module is the path of its module, with dots between the names.
	Module string

	// DependsOn lists the IDs that start before it and close after it.
	DependsOn []int
	// Notifies lists the IDs that listen to the events it publishes. They too
	// start before it and close after it, unless they depend on it.
	Notifies []int
	// Assumes is true if it also follows components that it may use unseen: it
	// has UsesAll, is inside Fx, or takes something from there.
	Assumes bool
	// Phase is its phase after rising to its dependencies', or nil for none.
	Phase *lifecycle.Phase
	// First is also true for the dependencies of a First component.
	First bool

	State lifecycle.State
	// ClosedBy names the steps that close it, such as "Stop(ctx)", in order.
	ClosedBy []string
	// CloseRank is the length of the longest line of components with something
	// to close that go before it, so ascending rank is a valid close order.
	CloseRank int
	// Start is its latest start, and Close its latest stop or close.
	Build, Start, Close Stage
}

// Stage is the building, starting or closing of one component.
type Stage struct {
	lifecycle.Span
	// After is the ID of what held this stage up longest, or -1 for nothing: of
	// all that must go first, by dependency, phase, First, events or fx's order,
	// the last to finish, or one that has yet to. Following After from the stage
	// that ended last gives the critical path. For Build it is inferred from the
	// times, once the stage has begun.
	After int
	Err   error
}

// StepInfo describes one call of your code.
type StepInfo struct {
	// Action is what is being done, such as "stop", and Subject is to what.
	Action, Subject string
	lifecycle.Span
	GivenUp bool
	Err     error
}

// Graph describes the application. It may be called at any moment, from a hook
// too, waits for none, and runs no constructor.
//
// Until everything is built, phases, closers and ranks are a forecast from the
// constructors' declared types, which cannot show a hook that one will append
// or a method of the value behind an interface.
func (a *App) Graph() Graph {
	p := a.parts()
	g, unbuilt := a.moment(p)
	if len(p.plan.Mistakes) > 0 {
		g.Mistakes = slices.Clone(p.plan.Mistakes)
	}
	// In this order, every record's node has a status.
	records := p.assembly.Records()
	g.Components = describeAll(records, p.graph.Status())
	if unbuilt {
		rehearsed, statuses := p.assembly.Rehearse()
		forecast(g.Components, rehearsed, statuses)
	}
	for _, s := range step.Awaited(a.marked) {
		g.Waiting = append(g.Waiting, describeStep(s))
	}
	return g
}

const nothing = -1

func describeAll(records []assembly.Record, statuses map[*lifecycle.Handle]lifecycle.Status) []ComponentInfo {
	ids := make(map[*lifecycle.Handle]int, len(records))
	for _, r := range records {
		if r.Handle != nil {
			ids[r.Handle] = r.Index
		}
	}
	idOf := func(h *lifecycle.Handle) int {
		if id, known := ids[h]; known {
			return id
		}
		return nothing
	}

	components := make([]ComponentInfo, len(records))
	for i, r := range records {
		c, status := describe(r), statuses[r.Handle]
		c.Start = Stage{Span: status.Start, After: idOf(status.StartsAfter), Err: status.StartErr}
		c.Close = Stage{Span: status.Close, After: idOf(status.ClosesAfter), Err: status.CloseErr}
		if c.State = stateOf(r, status); r.Handle != nil {
			c.place(status)
		}
		components[i] = c
	}
	inferBuildOrder(components)
	return components
}

func describe(r assembly.Record) ComponentInfo {
	c := ComponentInfo{
		ID: r.Index, DependsOn: r.After, Notifies: sortedSet(r.Notifies), Assumes: r.Assumed != nil, ClosedBy: r.Closers,
		Build: Stage{Span: r.Built, After: nothing, Err: r.Failed},
	}
	if e := r.Entry; e != nil {
		c.Name, c.Kind, c.Module, c.First = e.Title(), string(e.Kind), e.Module.Path(), e.First
		c.Func, c.Source = e.Source()
		c.Assumes = c.Assumes || e.UsesAll || slices.ContainsFunc(e.Needs, func(n wiring.Need) bool { return n.Foreign })
		for dependency := range e.Dependencies {
			c.DependsOn = append(c.DependsOn, dependency.Index)
		}
	} else {
		fn := r.FxFunc
		c.Name, c.Kind, c.Func, c.Module = cmp.Or(fn.Gives, fn.Name), "fx", fn.Name, fn.Module
		if fn.Site != 0 {
			c.Source = fn.Site.Place()
		}
	}
	c.DependsOn = sortedSet(c.DependsOn)
	return c
}

func sortedSet(ids []int) []int {
	slices.Sort(ids)
	return slices.Compact(ids)
}

func stateOf(r assembly.Record, status lifecycle.Status) lifecycle.State {
	switch {
	case r.Failed != nil:
		return lifecycle.Failed
	case r.Built.Begin.IsZero():
		return lifecycle.Declared
	case r.Built.End.IsZero():
		return lifecycle.Building
	}
	return cmp.Or(status.State, lifecycle.Built)
}

func (c *ComponentInfo) place(status lifecycle.Status) {
	c.Phase, c.First, c.CloseRank = status.Phase, status.First, status.CloseRank
}

// forecast orders the components as a rehearsal did.
func forecast(components []ComponentInfo, rehearsed []assembly.Record, statuses map[*lifecycle.Handle]lifecycle.Status) {
	for i, r := range rehearsed {
		if r.Handle == nil {
			continue
		}
		c := &components[i]
		c.place(statuses[r.Handle])
		c.Notifies = sortedSet(r.Notifies)
		if c.Build.End.IsZero() {
			c.ClosedBy = r.Closers
		}
	}
}

// handover is how soon after a dependency ends a constructor has to begin to
// be taken for waiting on it, though something else ended in between.
const handover = time.Millisecond

// inferBuildOrder sets Build.After. Nothing pauses between functions, so each
// waited for the one that ended last before it began: a dependency, or the
// previous one of those that run one at a time.
func inferBuildOrder(components []ComponentInfo) {
	var ended []*ComponentInfo
	for i := range components {
		if c := &components[i]; c.Build.End.After(c.Build.Begin) {
			ended = append(ended, c)
		}
	}
	slices.SortStableFunc(ended, func(a, b *ComponentInfo) int { return a.Build.End.Compare(b.Build.End) })

	for i := range components {
		c := &components[i]
		began := c.Build.Begin
		before := sort.Search(len(ended), func(j int) bool { return ended[j].Build.End.After(began) })
		if before == 0 {
			continue
		}
		c.Build.After = ended[before-1].ID
		best := began.Add(-handover)
		for _, id := range c.DependsOn {
			if d := components[id].Build; d.End.After(d.Begin) && d.End.After(best) && !d.End.After(began) {
				c.Build.After, best = id, d.End
			}
		}
	}
}
