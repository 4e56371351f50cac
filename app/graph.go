package app

import (
	"slices"
	"time"

	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/lifecycle"
)

// Graph is a copy of an application's structure and progress. It holds no
// component's value, though its errors may quote a panic's.
type Graph struct {
	State State
	// Components are in order of registration, with the functions inside Fx
	// after the others. Hooks appended later than their function come last.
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

	// DependsOn lists the IDs that it is built from, which start before it and
	// close after it.
	DependsOn []int
	// Notifies lists the IDs that listen to the events it publishes. They too
	// start before it and close after it, unless they depend on it.
	Notifies []int
	// Assumes is true if it also follows components that it may use unseen: it
	// has UsesAll, or has to keep fx's order of hooks.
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
	d := newDescription(p.plan, a.settings.fx)
	// In this order, every record's node has a status.
	records := p.assembly.Records()
	d.addProgress(records, p.graph.Status())
	if unbuilt {
		d.addForecast(p.assembly.Rehearse())
	}
	g.Components = d.finish()
	for _, s := range step.Awaited(a.marked) {
		g.Waiting = append(g.Waiting, describeStep(s))
	}
	return g
}
