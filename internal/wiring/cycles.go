package wiring

import (
	"fmt"
	"slices"
	"strings"
)

// checkCycles reports each cycle as a path, and cuts it.
func (c *checker) checkCycles() {
	type hop struct {
		entry *Entry
		need  *Need
	}
	const (
		onPath = iota + 1
		finished
	)
	var (
		state = make([]int8, len(c.entries))
		path  []hop
		visit func(*Entry)
	)
	visit = func(e *Entry) {
		state[e.Index] = onPath
		for i := range e.Needs {
			n := &e.Needs[i]
			path = append(path, hop{e, n})
			for _, o := range n.From {
				if state[o.Entry.Index] == 0 {
					visit(o.Entry)
				} else if state[o.Entry.Index] == onPath {
					var text strings.Builder
					for _, h := range path[slices.IndexFunc(path, func(h hop) bool { return h.entry == o.Entry }):] {
						fmt.Fprintf(&text, "\n  %s needs %s, from", h.entry, c.show(h.need.Key))
					}
					c.mistake("dependency cycle:%s\n  %s again%s", text.String(), o.Entry, cycleHint(e, o.Entry))
					n.unbind()
					break
				}
			}
			path = path[:len(path)-1]
		}
		state[e.Index] = finished
	}
	for _, e := range c.entries {
		if state[e.Index] == 0 {
			visit(e)
		}
	}
}

func cycleHint(last, first *Entry) string {
	if last == first {
		return "\nto wrap another provider's value, use app.Decorate"
	}
	return "\nmove what they share into a component of its own, or let one publish an event that the other listens to"
}
