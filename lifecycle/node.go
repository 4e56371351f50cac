package lifecycle

import (
	"context"
	"slices"
	"time"

	"github.com/ebb/ebb/internal/step"
)

// Node describes one thing in a [Graph]. A node with no hooks only carries
// order from its dependencies to its users.
type Node struct {
	// Name identifies the node in logs and errors.
	Name string
	// DependsOn lists the nodes that start before it and close after it.
	DependsOn []*Handle
	// Phase, if nil, is PhaseDefault for a node with something to start, and no
	// phase at all for any other.
	Phase *Phase
	// First puts the node and its dependencies ahead of every phase.
	First bool
	// CloseWithin, if positive, replaces the share of the budget that each of
	// the node's closing steps gets.
	CloseWithin time.Duration
	// Drain is the first step of the node's close, before any Stop.
	Drain func(context.Context) error
	// Hooks start one at a time in this order, and close in reverse.
	Hooks []Hook
}

// Hook is a set of steps for one resource. Any of them may be nil.
type Hook struct {
	// Name replaces the node's name in logs and errors.
	Name string
	// Start readies the resource.
	Start func(context.Context) error
	// Run begins on a goroutine of its own once all the node's hooks have
	// started, and its context is cancelled before any of them stops. At the hook's
	// turn, Stop is called and Run is awaited. Dispose follows, unless Run will not
	// return without it.
	Run func(context.Context) error
	// Stop follows each successful Start. In a hook with no Start or Run, it
	// follows the Start of the hook before it.
	Stop func(context.Context) error
	// Dispose is called once by Close, whether or not the hook started.
	Dispose func(context.Context) error
	// DisposeEndsRun says that Dispose is the way to end Run gracefully, as
	// Shutdown is for an HTTP server, so it need not wait for Run. Even [Graph.Stop]
	// then calls it if Run will not return otherwise, once for each such Run.
	DisposeEndsRun bool
	// Force is called if Dispose fails by running out of time.
	Force func(context.Context) error
}

func (h *Hook) starts() bool { return h.Start != nil || h.Run != nil }

// closingSteps is the most steps that closing the hook can take.
func (h *Hook) closingSteps() (n int) {
	for _, fn := range [...]func(context.Context) error{h.Run, h.Stop, h.Dispose, h.Force} {
		if fn != nil {
			n++
		}
	}
	return n
}

// Handle refers to a node that has been added to a [Graph].
type Handle struct {
	graph *Graph
	index int
	node  Node // its hooks have moved to hooks

	// Guarded by graph.mu.
	hooks       []*hook
	startedLate []*hook
	status      Status
}

// hook is a Hook with its state, which belongs to the walk in progress.
type hook struct {
	Hook
	started  bool
	disposed bool // to end its latest Run
	loop     *loop
}

func (h *hook) label(action string) step.Label {
	return step.Label{Action: action, Subject: h.Name}
}

// append requires graph.mu, and returns the hooks that it added.
func (h *Handle) append(hooks []Hook) []*hook {
	had := len(h.hooks)
	for _, each := range hooks {
		if each.Name == "" {
			each.Name = h.node.Name
		}
		h.hooks = append(h.hooks, &hook{Hook: each})
	}
	return slices.Clip(h.hooks[had:])
}
