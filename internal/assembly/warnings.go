package assembly

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/traits"
	"github.com/ebb/ebb/internal/wiring"
)

// slip is wiring that is legal, but cannot do what it seems meant to.
type slip struct {
	by        *wiring.Entry
	what, fix string
}

// warn logs the slips in a finished build.
func (a *Assembly) warn() {
	a.mu.Lock()
	slips := append(a.idleMethods(), a.unheardEvents()...)
	a.mu.Unlock()
	for _, s := range slips {
		a.Steps.Log.Warn(s.what, zap.String("component", s.by.Subject()), zap.String("fix", s.fix))
	}
}

// idleMethods finds the life-cycle methods that nobody is left to call, at most
// one for each constructor. It requires mu.
func (a *Assembly) idleMethods() (slips []slip) {
	used := sync.OnceValue(a.used)
	for _, c := range a.byEntry {
		e := c.Entry
		if e.Kind != wiring.Constructor || e.Unmanaged || e.Func.HasCleanup || c.lifecycle != nil {
			continue
		}
		for _, value := range flattened(e, c.values) {
			t := traits.TypeOf(value)
			if t == nil {
				continue
			}
			if traits.OnlyByPointer(t) && !mayBeInput(e, t) {
				slips = append(slips, slip{e, "a component is returned by value, and only its pointer has the methods that start or close it", "return a pointer"})
				break
			}
			if method, fix := traits.Unstarted(t); method != "" && !e.Supervised && !mayBeInput(e, t) && !used()[e.Index] {
				slips = append(slips, slip{e, "nothing calls a component's " + method, fix})
				break
			}
		}
	}
	return slips
}

// mayBeInput reports whether a result of type t may be one that e was given.
func mayBeInput(e *wiring.Entry, t reflect.Type) bool {
	return slices.ContainsFunc(e.Needs[:len(e.Func.Inputs)], func(n wiring.Need) bool { return t.AssignableTo(n.Type) })
}

// used tells, by index, the entries whose values some function takes.
func (a *Assembly) used() []bool {
	used := make([]bool, len(a.byEntry))
	for _, e := range a.plan.Entries {
		for dependency := range e.Dependencies {
			used[dependency.Index] = true
		}
		if fx := a.fx.edges; fx != nil && slices.ContainsFunc(e.Offers, func(o *wiring.Offer) bool { return fx.taken[o.Slot] }) {
			used[e.Index] = true
		}
	}
	return used
}

// unheardEvents finds a publisher of T and a listener of *T, or the reverse,
// that have nobody but each other. It requires mu.
func (a *Assembly) unheardEvents() (slips []slip) {
	listeners := a.listenersByEvent()
	if len(listeners) == 0 {
		return nil
	}
	var published []reflect.Type
	publishers := map[reflect.Type]*wiring.Entry{}
	for _, c := range a.byEntry {
		for event := range publishes(c.Entry) {
			if publishers[event] == nil && !c.Built.Begin.IsZero() {
				published, publishers[event] = append(published, event), c.Entry
			}
		}
	}
	for _, event := range published {
		twin := reflect.PointerTo(event)
		if event.Kind() == reflect.Pointer {
			twin = event.Elem()
		}
		if listeners[twin] == nil || meets(event, listeners) || meets(twin, publishers) {
			continue
		}
		slips = append(slips, slip{
			by:   publishers[event],
			what: fmt.Sprintf("nothing hears %v, and nothing is seen to publish %v", event, twin),
			fix:  fmt.Sprintf("use the same type in this events.Publisher and in the listener, %v", listeners[twin]),
		})
	}
	return slips
}

// listenersByEvent returns one listener of each event.
func (a *Assembly) listenersByEvent() map[reflect.Type]*wiring.Entry {
	listeners := map[reflect.Type]*wiring.Entry{}
	for _, c := range a.byEntry {
		if c.Entry.Kind == wiring.Listener {
			listeners[c.Entry.Event] = c.Entry
		} else if c.scope != nil {
			for _, event := range c.scope.Types() {
				if listeners[event] == nil {
					listeners[event] = c.Entry
				}
			}
		}
	}
	return listeners
}

// meets reports whether an event can pass between t and one of the other side.
func meets(t reflect.Type, others map[reflect.Type]*wiring.Entry) bool {
	for other := range others {
		if mayPass(t, other) {
			return true
		}
	}
	return false
}
