package assembly

import (
	"iter"
	"reflect"

	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/wiring"
)

// A listener's entry is a function that subscribes it: its inputs are the
// receiver, if there is one, and the bus.

// scopeFor returns the view of the bus whose subscriptions end when c closes.
// It requires mu.
func (a *Assembly) scopeFor(c *Component) *bus.Bus {
	if e := c.Entry; e.Kind == wiring.Listener {
		switch receiver := e.Needs[0]; {
		case len(e.Needs) == 1 || !receiver.Asks():
			return a.Bus
		case len(receiver.From) > 0:
			c = a.byEntry[receiver.From[0].Entry.Index]
		}
	}
	if c.scope == nil {
		c.scope = a.Bus.Scope()
	}
	return c.scope
}

// subscribe subscribes, in order of registration, each listener whose receiver
// exists and that is not subscribed yet.
func (a *Assembly) subscribe() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range a.byEntry {
		if c.Entry.Kind != wiring.Listener || !c.Built.Begin.IsZero() {
			continue
		}
		if !c.gathered && !a.gatherFromBuilt(c) {
			continue
		}
		c.Built = instant()
		_, _ = c.Entry.Func.Call(a.arguments(a.ctx, c, c.asked)) // ebb's own function, which cannot fail
		if c.scope != nil {
			a.assumeFxInputs(c)
			a.addNode(c, nil, false)
		}
	}
}

// gatherFromBuilt stands in for dig after a failed build.
func (a *Assembly) gatherFromBuilt(c *Component) bool {
	var asked []reflect.Value
	for _, n := range c.Entry.Needs {
		if n.Builtin && !n.Asks() {
			continue
		}
		if len(n.From) != 1 || n.Group != "" {
			return false
		}
		value, ok := a.built(n.From[0])
		if !ok {
			return false
		}
		asked = append(asked, value)
	}
	c.asked = asked
	return true
}

// order adds the edges that can be known only when everything is built.
func (a *Assembly) order() {
	a.mu.Lock()
	defer a.mu.Unlock()
	listeners := map[reflect.Type][]*Component{}
	var heard []reflect.Type // the keys of listeners, in a repeatable order
	for _, c := range a.byEntry {
		if c.scope == nil || c.Handle == nil {
			continue
		}
		for _, event := range c.scope.Types() {
			if listeners[event] == nil {
				heard = append(heard, event)
			}
			listeners[event] = append(listeners[event], c)
		}
	}
	for _, c := range a.byEntry {
		if c.Handle == nil {
			continue
		}
		if c.Entry.UsesAll {
			a.Graph.Assume(c.Handle, a.newest.Handle)
		}
		for published := range publishes(c.Entry) {
			for _, event := range heard {
				if !mayHear(event, published) {
					continue
				}
				for _, listener := range listeners[event] {
					a.Graph.Prefer(c.Handle, listener.Handle)
					c.Notifies = append(c.Notifies, listener.Index)
				}
			}
		}
	}
}

func mayHear(event, published reflect.Type) bool {
	return published.AssignableTo(event) || event.AssignableTo(published)
}

// publishes yields the event of each Publisher that e takes.
func publishes(e *wiring.Entry) iter.Seq[reflect.Type] {
	return func(yield func(reflect.Type) bool) {
		for i := range e.Needs {
			if !e.Needs[i].Builtin {
				continue
			}
			if publisher, ok := bus.AsBinder(e.Needs[i].Type); ok && !yield(publisher.Event()) {
				return
			}
		}
	}
}
