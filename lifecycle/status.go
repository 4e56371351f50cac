package lifecycle

import (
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
	// CloseRank is the length of the longest line of nodes that close before it.
	CloseRank int
	// Start is its latest start, and Close its latest stop or close.
	Start, Close Span
	// Err joins the failures of its steps.
	Err error
}

// Status returns every node's status. It may be called at any moment, from a
// hook too, and does not wait for one.
func (g *Graph) Status() map[*Handle]Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.currentPlan()
	ranks := p.longestLines(p.backward(), func(*vertex) int { return 1 })
	all := make(map[*Handle]Status, len(g.nodes))
	for i, h := range g.nodes {
		v, status := p.vertices[i], h.status
		status.First, status.CloseRank = v.level.first, ranks[i]
		if v.phased {
			status.Phase = new(v.level.phase)
		}
		all[h] = status
	}
	return all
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
	h.status.State = state
	if err != nil {
		h.status.Err = errors.Join(h.status.Err, err)
	}
}

func (h *Handle) span() *Span {
	if h.status.State == Starting {
		return &h.status.Start
	}
	return &h.status.Close
}
