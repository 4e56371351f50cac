package wiring

import (
	"fmt"
	"slices"
	"strings"
)

// hop is one edge on the way to a cycle.
type hop struct {
	entry *Entry
	index int // of the need
}

// checkCycles reports each cycle as a path, and cuts it.
func (c *checker) checkCycles() {
	if found := c.cutCycles(func(_ *Entry, n *Need) []*Offer { return n.From }); found || c.Fx == nil || len(c.decorators) == 0 {
		return
	}
	// With fx options dig looks for cycles too, as if it had no decorators, so one
	// that does not take its original cannot break a cycle through it.
	c.cutCycles(func(e *Entry, n *Need) []*Offer {
		if len(n.From) == 1 && n.From[0].Entry.Kind == Decorator && n.From[0].Entry.Module == nil {
			return c.provided(n.Key, e.Module)
		}
		return n.From
	})
}

func (c *checker) cutCycles(from func(*Entry, *Need) []*Offer) (found bool) {
	const unseen, finished = 0, -1
	var (
		depth = make([]int, len(c.entries)) // from 1, for those on the path
		path  []hop
		visit func(*Entry)
	)
	visit = func(e *Entry) {
		depth[e.Index] = len(path) + 1
		for i := range e.Needs {
			n := &e.Needs[i]
			path = append(path, hop{e, i})
			for _, o := range from(e, n) {
				if d := depth[o.Entry.Index]; d == unseen {
					visit(o.Entry)
				} else if d != finished {
					found = true
					c.reportCycle(path[d-1:])
					n.unbind()
					break
				}
			}
			path = path[:len(path)-1]
		}
		depth[e.Index] = finished
	}
	for _, e := range c.entries {
		if depth[e.Index] == unseen {
			visit(e)
		}
	}
	return found
}

// mostHops is how much of a cycle is shown at each of its ends.
const mostHops = 10

func (c *checker) reportCycle(cycle []hop) {
	var text strings.Builder
	shown, left := cycle, len(cycle)-2*mostHops
	if left > 1 {
		shown = slices.Concat(cycle[:mostHops], cycle[len(cycle)-mostHops:])
	}
	for i, h := range shown {
		if left > 1 && i == mostHops {
			fmt.Fprintf(&text, "\n  %d more functions, and then", left)
		}
		if h.entry.Kind != Collector {
			fmt.Fprintf(&text, "\n  %s %s %s, from", h.entry, h.entry.verb(h.index), c.show(h.entry.Needs[h.index].Key))
		}
	}
	first := shown[slices.IndexFunc(shown, func(h hop) bool { return h.entry.Kind != Collector })].entry
	c.mistake("dependency cycle:%s\n  %s again\n%s", text.String(), first, cycleHint(shown))
}

func cycleHint(cycle []hop) string {
	switch h := cycle[0]; {
	case len(cycle) == 1 && h.entry.Needs[h.index].Group == "":
		return "to wrap another provider's value, use app.Decorate"
	case len(cycle) == 1, len(cycle) == 2 && (h.entry.Kind == Collector || cycle[1].entry.Kind == Collector):
		return "a member cannot take its own collection: register it outside the collection"
	case slices.ContainsFunc(cycle, func(h hop) bool { return h.entry.Kind == Decorator }):
		return "a decorator's dependencies get the decorated value too: move the decorator and its users to a module of their own"
	}
	return "move what they share into a component of its own, or let one publish an event that the other listens to"
}
