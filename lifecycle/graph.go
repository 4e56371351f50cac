package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/step"
)

// DefaultCloseTimeout fits inside the 30 seconds that Kubernetes allows.
const DefaultCloseTimeout = 25 * time.Second

// ErrClosed is returned by an attempt to start or stop what has been closed.
var ErrClosed = errors.New("already closed")

// Config holds a graph's settings. Its zero value works.
type Config struct {
	// Logger hears of each step at debug level, and of slow ones as warnings.
	Logger *zap.Logger
	// CloseTimeout is the budget of a Stop or Close; zero is DefaultCloseTimeout.
	CloseTimeout time.Duration
	// OnFailure is told when a Run fails before its turn to stop. It must not
	// block. The next Stop or Close returns that error too, unless it is one with
	// which a loop reports being told to end, such as net.ErrClosed.
	OnFailure func(error)
}

// Graph starts nodes after their dependencies and closes them before. Nodes
// that are not ordered proceed concurrently.
//
// Its methods are safe for concurrent use. Start, Stop and Close take turns,
// so a hook must not call them; it may call the others. Every step runs on a
// goroutine of its own, where a panic or runtime.Goexit becomes an error.
type Graph struct {
	steps     step.Runner
	onFailure func(error)
	turn      chan struct{} // holds a token during each walk
	closeOnce sync.Once
	closeErr  error

	mu        sync.Mutex // guards the rest, and is never held around a step
	nodes     []*Handle
	preferred []edge
	assumed   []edge
	plan      *plan           // nil after a change
	ctx       context.Context // lends its values to steps that come late
	closed    bool
	late      *latecomers // non-nil while Close is collecting them
}

// NewGraph returns an empty graph.
func NewGraph(config Config) *Graph {
	return &Graph{
		steps: step.Runner{
			Log:          cmp.Or(config.Logger, zap.NewNop()),
			CloseTimeout: cmp.Or(config.CloseTimeout, DefaultCloseTimeout),
		},
		onFailure: config.OnFailure,
		turn:      make(chan struct{}, 1),
		ctx:       context.Background(),
	}
}

// Add adds a node, which the next Start will start. Dependencies are added
// first, so they cannot form a cycle; Add panics on one from another graph.
// Once Close has begun, Add disposes the node before it returns.
func (g *Graph) Add(node Node) *Handle {
	g.mustOwn(node.DependsOn...)
	hooks := node.Hooks
	node.Hooks, node.DependsOn = nil, slices.Clone(node.DependsOn)
	h := &Handle{graph: g, node: node, status: Status{State: Built}}
	g.change(h, node.Drain, func() []*hook {
		h.index = len(g.nodes)
		g.nodes = append(g.nodes, h)
		return h.append(hooks)
	})
	return h
}

// Append gives a node more hooks, which the next Start will start. Once Close
// has begun, Append disposes them before it returns.
func (g *Graph) Append(h *Handle, hooks ...Hook) {
	g.mustOwn(h)
	g.change(h, nil, func() []*hook { return h.append(hooks) })
}

func (g *Graph) change(h *Handle, drain func(context.Context) error, add func() []*hook) {
	g.mu.Lock()
	added, closed := add(), g.closed
	g.plan = nil
	g.mu.Unlock()
	if closed {
		g.closeLate(&vertex{handle: h, drain: drain, hooks: added}, true)
	}
}

// Prefer makes user depend on dependency, unless that would form a cycle or
// put a First node behind another. Of two that conflict, the earlier holds.
func (g *Graph) Prefer(user, dependency *Handle) { g.link(&g.preferred, user, dependency) }

// Assume is for a user whose dependencies are unknown. It orders user after
// last and after every node added before last, as far as phases, stated
// dependencies and earlier assumptions allow. It never raises a phase.
func (g *Graph) Assume(user, last *Handle) { g.link(&g.assumed, user, last) }

func (g *Graph) link(edges *[]edge, from, to *Handle) {
	g.mustOwn(from, to)
	g.mu.Lock()
	defer g.mu.Unlock()
	*edges = append(*edges, edge{from: from.index, to: to.index})
	g.plan = nil
}

func (g *Graph) mustOwn(handles ...*Handle) {
	for _, h := range handles {
		if h == nil || h.graph != g {
			panic("lifecycle: a Handle is nil or belongs to another Graph")
		}
	}
}

// currentPlan requires mu.
func (g *Graph) currentPlan() *plan {
	if g.plan == nil {
		g.plan = newPlan(g.nodes, g.preferred, g.assumed)
	}
	return g.plan
}

// takeTurn waits for the walk in progress. Unless it fails, the caller must
// call endTurn.
func (g *Graph) takeTurn(ctx context.Context, action string) (*plan, error) {
	select {
	case g.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		g.endTurn()
		return nil, fmt.Errorf("lifecycle: cannot %s: %w", action, ErrClosed)
	}
	g.ctx = context.WithoutCancel(ctx)
	return g.currentPlan(), nil
}

func (g *Graph) endTurn() { <-g.turn }
