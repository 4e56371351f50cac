package lifecycle

import (
	"cmp"
	"errors"
	"time"
)

// State is how far a node has come.
type State string

// A node is Built when it is added to a [Graph]. It may go from Stopped to
// Starting again, and to Closing from any state.
const (
	Declared State = "declared" // by a container, which has yet to build it
	Building State = "building"
	Failed   State = "failed" // to be built
	Built    State = "built"
	Starting State = "starting"
	Started  State = "started"
	Stopping State = "stopping"
	Stopped  State = "stopped"
	Closing  State = "closing"
	Closed   State = "closed"
)

// Span is when something was done. Begin is zero if it has not begun, and End
// is zero until it has ended.
type Span struct{ Begin, End time.Time }

// Status is a node's progress at one moment.
type Status struct {
	State State
	// Phase is the phase after rising to its dependencies', or nil for none.
	Phase *Phase
	// First is also true for the dependencies of a First node.
	First bool
	// CloseRank is the length of the longest line of nodes that close before it,
	// counting those that have a step to take.
	CloseRank int
	// Start is its latest start, and Close its latest stop or close.
	Start, Close Span
	// StartsAfter is, of all the nodes that start before it for whatever reason,
	// the last to have started, or one that has yet to; nil if there are none.
	// ClosesAfter is the same for closing. Following them gives a critical path.
	StartsAfter, ClosesAfter *Handle
	// StartErr and CloseErr join the failures of its steps each way.
	StartErr, CloseErr error
}

// Status returns every node's status. It may be called at any moment, from a
// hook too, and does not wait for one.
func (g *Graph) Status() map[*Handle]Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.currentPlan()
	ranks := p.longestLines(p.backward(), func(v *vertex) int { return min(v.closingSteps(), 1) })
	startsAfter := p.lastAhead(p.forward(), func(s *Status) Span { return s.Start })
	closesAfter := p.lastAhead(p.backward(), func(s *Status) Span { return s.Close })
	all := make(map[*Handle]Status, len(g.nodes))
	for i, h := range g.nodes {
		v, status := p.vertices[i], h.status
		status.First, status.CloseRank = v.level.first, ranks[i]
		status.StartsAfter, status.ClosesAfter = startsAfter[i], closesAfter[i]
		if v.phased {
			status.Phase = new(v.level.phase)
		}
		all[h] = status
	}
	return all
}

// lastAhead returns, for each vertex, the node that holds it up longest in
// direction d, looking through joins. It requires the graph's mu.
func (p *plan) lastAhead(d direction, span func(*Status) Span) []*Handle {
	last := make([]*Handle, len(p.vertices))
	for _, i := range p.sorted(d) {
		ahead := cmp.Or(p.vertices[i].handle, last[i])
		for _, next := range d.releases[i] {
			if last[next] == nil || span(&ahead.status).outlasts(span(&last[next].status)) {
				last[next] = ahead
			}
		}
	}
	return last
}

// outlasts reports whether s ends after other. Of two that have not ended, it
// prefers one that has begun.
func (s Span) outlasts(other Span) bool {
	if other.End.IsZero() {
		return s.End.IsZero() && !s.Begin.IsZero() && other.Begin.IsZero()
	}
	return s.End.IsZero() || s.End.After(other.End)
}

func (h *Handle) begin(state State) {
	now := time.Now()
	h.graph.mu.Lock()
	defer h.graph.mu.Unlock()
	h.status.State = state
	*h.span() = Span{Begin: now}
}

func (h *Handle) end(state State, err error) {
	now := time.Now()
	h.graph.mu.Lock()
	defer h.graph.mu.Unlock()
	h.span().End = now
	if err != nil && h.status.State == Starting {
		h.status.StartErr = errors.Join(h.status.StartErr, err)
	} else if err != nil {
		h.status.CloseErr = errors.Join(h.status.CloseErr, err)
	}
	h.status.State = state
}

func (h *Handle) span() *Span {
	if h.status.State == Starting {
		return &h.status.Start
	}
	return &h.status.Close
}
