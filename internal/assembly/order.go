package assembly

import (
	"iter"
	"reflect"

	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// order adds the edges that can be known only when everything is built.
func (a *Assembly) order() {
	a.mu.Lock()
	defer a.mu.Unlock()
	var listeners audience
	for _, c := range a.byEntry {
		if c.scope != nil && c.Handle != nil {
			listeners.add(&c.Record, c.scope.Types()...)
		}
	}
	for _, c := range a.byEntry {
		if c.Handle != nil {
			c.orderLast(a.Graph, &listeners, a.newest.Handle)
		}
	}
}

// audience is the components that listen, by event.
type audience struct {
	events  []reflect.Type // the keys of byEvent, in a repeatable order
	byEvent map[reflect.Type][]*Record
}

func (a *audience) add(listener *Record, events ...reflect.Type) {
	if a.byEvent == nil {
		a.byEvent = map[reflect.Type][]*Record{}
	}
	for _, event := range events {
		if a.byEvent[event] == nil {
			a.events = append(a.events, event)
		}
		a.byEvent[event] = append(a.byEvent[event], listener)
	}
}

// orderLast puts a component after the listeners of its events, and after all
// up to newest if it uses them all.
func (r *Record) orderLast(g *lifecycle.Graph, listeners *audience, newest *lifecycle.Handle) {
	if r.Entry.UsesAll {
		g.Assume(r.Handle, newest)
	}
	for published := range publishes(r.Entry) {
		for _, event := range listeners.events {
			if !mayPass(published, event) {
				continue
			}
			for _, listener := range listeners.byEvent[event] {
				g.Prefer(r.Handle, listener.Handle)
				r.Notifies = append(r.Notifies, listener.Index)
			}
		}
	}
}

// mayPass reports whether an event can pass between a publisher of one of the
// types and a listener of the other, either of which may be an interface.
func mayPass(a, b reflect.Type) bool { return a.AssignableTo(b) || b.AssignableTo(a) }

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
