package assembly

import (
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/wiring"
)

// A listener's entry is a function that subscribes it: its inputs are the
// receiver, if there is one, and the bus.

// scopeFor returns the view of the bus whose subscriptions end when c closes.
// It requires mu.
func (a *Assembly) scopeFor(c *Component) *bus.Bus {
	if c.Entry.Kind == wiring.Listener {
		holder := holderOf(c.Entry)
		if holder == nil {
			return a.Bus
		}
		c = a.byEntry[holder.Index]
	}
	if c.scope == nil {
		c.scope = a.Bus.Scope()
	}
	return c.scope
}

// holderOf returns the entry whose close ends a listener: its receiver's, or its
// own if that comes from fx or from several entries. It is nil for no receiver.
func holderOf(listener *wiring.Entry) *wiring.Entry {
	switch receiver := listener.Needs[:len(listener.Needs)-1]; {
	case !slices.ContainsFunc(receiver, func(n wiring.Need) bool { return n.Asks() }):
		return nil
	case len(receiver) == 1 && len(receiver[0].From) == 1 && receiver[0].Group == "":
		return receiver[0].From[0].Entry
	}
	return listener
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
