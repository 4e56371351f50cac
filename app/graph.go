package app

import (
	"cmp"
	"slices"
	"time"

	"github.com/ebb/ebb/internal/assembly"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// Graph is a copy of an application's structure and progress at one moment. It
// holds no component's value.
type Graph struct {
	State State
	// Components are in order of registration, with fx's hooks last.
	Components []ComponentInfo
	// Waiting lists the steps that a start or close is waiting for, or has given
	// up on, oldest first.
	Waiting []StepInfo
	// Mistakes is what is wrong with the wiring outside Fx, or nil.
	Mistakes error
}

// ComponentInfo describes a component, another registered function, or the
// hooks that one function inside Fx appended.
type ComponentInfo struct {
	// ID is its index in Graph.Components, and never changes.
	ID int
	// Name is the type that it provides, or else its function.
	Name string
	// Kind is "constructor", "supply", "decorator", "collection", "invoke",
	// "populate", "task", "listener" or "fx hooks".
	Kind string
	// Func is the function's name, and Source its file and line.
	Func, Source string
	// Module is the path of its module, with dots between the names.
	Module string
	// DependsOn lists the IDs that start before it and close after it.
	DependsOn []int
	// Notifies lists the IDs that listen to the events it publishes.
	Notifies []int
	// Phase is nil for none. Until the component is built, it is as stated.
	Phase *lifecycle.Phase
	First bool
	State lifecycle.State
	// ClosedBy names the steps that close it, such as "Stop(ctx)", in order.
	// Until the component is built, they are read from its declared type.
	ClosedBy []string
	// CloseRank is the length of the longest line of components that close
	// before it, once it is built.
	CloseRank           int
	Build, Start, Close lifecycle.Span
	// Err joins the failures of its steps.
	Err error
}

// StepInfo describes a step that has not ended.
type StepInfo struct {
	// Action is what is being done, such as "stop", and Subject is to what.
	Action, Subject string
	Since           time.Time
	GivenUp         bool
}

// Graph describes the application. It may be called at any moment, from a hook
// too, and waits for none. Before Start it shows the wiring, and runs no
// constructor.
func (a *App) Graph() Graph {
	p := a.parts()
	g := Graph{State: a.State()}
	if len(p.plan.Mistakes) > 0 {
		g.Mistakes = p.plan.Mistakes
	}
	records, statuses := p.assembly.Records(), p.graph.Status()
	for _, r := range records {
		g.Components = append(g.Components, describe(r, statuses))
	}
	for _, s := range step.Awaited(a.marked) {
		g.Waiting = append(g.Waiting, StepInfo{Action: s.Action, Subject: s.Subject, Since: s.Since, GivenUp: s.GivenUp})
	}
	return g
}

func describe(r assembly.Record, statuses map[*lifecycle.Handle]lifecycle.Status) ComponentInfo {
	c := ComponentInfo{ID: r.Index, DependsOn: r.After, Notifies: r.Notifies, ClosedBy: r.Closers, Build: r.Built, State: lifecycle.Declared}
	if e := r.Entry; e != nil {
		c.Name, c.Kind, c.Module, c.First = e.Title(), string(e.Kind), e.Module.Path(), e.First
		c.Func, c.Source = e.Source()
		for dependency := range e.Dependencies {
			c.DependsOn = append(c.DependsOn, dependency.Index)
		}
		if e.Phase != nil {
			c.Phase = new(*e.Phase)
		}
		if r.Built.End.IsZero() {
			c.ClosedBy = assembly.DeclaredClosers(e)
		}
	} else {
		fn := r.FxFunc
		c.Name, c.Kind, c.Func, c.Module = cmp.Or(fn.Gives, fn.Name), "fx hooks", fn.Name, fn.Module
		if fn.Site != 0 {
			c.Source = fn.Site.Place()
		}
	}
	slices.Sort(c.DependsOn)
	c.DependsOn = slices.Compact(c.DependsOn)

	if status, added := statuses[r.Handle]; added {
		c.State, c.Phase, c.First, c.CloseRank = status.State, status.Phase, status.First, status.CloseRank
		c.Start, c.Close, c.Err = status.Start, status.Close, status.Err
	} else if r.Entry.Kind == wiring.Listener && !r.Built.End.IsZero() {
		c.State = lifecycle.Built
	}
	switch {
	case r.Failed != nil:
		c.State, c.Err = lifecycle.Failed, r.Failed
	case !r.Built.Begin.IsZero() && r.Built.End.IsZero():
		c.State = lifecycle.Building
	}
	return c
}
