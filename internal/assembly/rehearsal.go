package assembly

import (
	"context"

	"github.com/ebb/ebb/internal/traits"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// rehearsal is a graph that is never started, made from declared types alone.
type rehearsal struct {
	graph   *lifecycle.Graph
	records []Record
	newest  *lifecycle.Handle
}

// Rehearse returns the records and statuses that a build would leave if every
// value had just its declared type and appended no hook. It runs no user code.
func (a *Assembly) Rehearse() ([]Record, map[*lifecycle.Handle]lifecycle.Status) {
	r := rehearsal{graph: lifecycle.NewGraph(lifecycle.Config{}), records: make([]Record, len(a.plan.Entries))}
	for _, e := range a.plan.Entries {
		if e.Eager || !e.Kind.Provides() {
			r.add(e)
		}
	}
	r.order()
	return r.records, r.graph.Status()
}

func (r *rehearsal) add(e *wiring.Entry) *lifecycle.Handle {
	record := &r.records[e.Index]
	if record.Entry != nil {
		return record.Handle
	}
	record.Index, record.Entry = e.Index, e
	node := lifecycle.Node{First: e.First}
	for dependency := range e.Dependencies {
		if h := r.add(dependency); h != nil { // nil in a cycle, which is a mistake
			node.DependsOn = append(node.DependsOn, h)
		}
	}
	if e.Kind == wiring.Listener && holderOf(e) != e {
		return nil
	}
	if e.Kind == wiring.Constructor {
		for _, out := range e.Func.Outputs {
			node.Hooks = record.withValue(node.Hooks, managed(e, traits.Of(out.Type, e.Supervised), false, e.Func.HasCleanup), nil)
		}
	}
	if e.Kind.Provides() && e.Func.HasCleanup {
		node.Hooks = record.withCleanup(node.Hooks, func(context.Context) error { return nil })
	}
	node.Phase = statedPhase(e, len(node.Hooks) > 0)
	record.Handle = r.graph.Add(node)
	r.newest = record.Handle
	return record.Handle
}

func (r *rehearsal) order() {
	var listeners audience
	for _, record := range r.records {
		if e := record.Entry; e != nil && e.Kind == wiring.Listener && holderOf(e) != nil {
			listeners.add(&r.records[holderOf(e).Index], e.Event)
		}
	}
	for i := range r.records {
		if record := &r.records[i]; record.Handle != nil {
			record.orderLast(r.graph, &listeners, r.newest)
		}
	}
}
