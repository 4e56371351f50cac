package bus

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// gate counts the calls in flight to one view's synchronous listeners of one
// type. A publish enters before it checks that a listener is live, and a drain
// ends the listener before it reads the count, so neither can miss the other.
type gate struct {
	calls   atomic.Int32
	watched atomic.Bool // somebody has waited for idle
	idle    sync.Cond

	event reflect.Type
	ended []*subscription // those that may still be in a call; guarded by core.mu
}

// gateFor returns the view's gate for event. The caller holds core.mu.
func (b *Bus) gateFor(event reflect.Type) *gate {
	g := b.gates[event]
	if g == nil {
		g = &gate{event: event, idle: sync.Cond{L: new(sync.Mutex)}}
		b.gates[event] = g
	}
	return g
}

func (g *gate) enter() { g.calls.Add(1) }

func (g *gate) leave() {
	if g.calls.Add(-1) == 0 && g.watched.Load() {
		broadcast(&g.idle)
	}
}

func (g *gate) busy() bool { return g.calls.Load() > 0 }

func (g *gate) awaitIdle(ctx context.Context) {
	g.watched.Store(true)
	g.idle.L.Lock()
	defer g.idle.L.Unlock()
	await(ctx, &g.idle, func() bool { return !g.busy() })
}

// noteEnded remembers s for stillRunning. The caller holds core.mu.
func (g *gate) noteEnded(s *subscription) {
	if g.busy() {
		g.ended = append(g.ended, s)
	} else {
		g.ended = nil
	}
}

// stillRunning reports a call in flight once all the gate's listeners have
// ended. The count cannot tell which of them it is. The caller holds core.mu.
func (g *gate) stillRunning(cause error) error {
	if !g.busy() || len(g.ended) == 0 {
		return nil
	}
	var names []string
	for _, s := range g.ended {
		names = append(names, s.name)
	}
	return fmt.Errorf("listener %s of %v: still running: %w", strings.Join(slices.Compact(names), " or "), g.event, cause)
}
