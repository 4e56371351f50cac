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

// gate knows whether a publish is inside one view's synchronous listeners of one
// type. A publish enters before it checks that a listener is live, and a drain
// ends the listener before it reads the counts, so neither can miss the other.
type gate struct {
	core      *core // whose mu guards the gate
	event     reflect.Type
	entrances []*door
	exits     map[*gate]*door // by where they lead
	ended     []*subscription // those that may still be in a call
}

// door counts the publishes that have gone from one gate straight into another,
// so that one atomic write both leaves and enters. Fewer will not do: if the
// second gate's listener hangs, only this write orders what the first gate's
// listeners did before the return of their Drain.
type door struct {
	passed  atomic.Uint64 // with watchedBit once somebody waits for the gate behind
	changed *sync.Cond
}

const watchedBit = 1 << 63

func (d *door) pass() {
	if d.passed.Add(1) >= watchedBit {
		broadcast(d.changed)
	}
}

func newGate(c *core, event reflect.Type) *gate {
	return &gate{core: c, event: event, exits: map[*gate]*door{}}
}

// doorTo returns the door from g to next, or nil if they are the same.
// The caller holds core.mu.
func (g *gate) doorTo(next *gate) *door {
	if g != next && g.exits[next] == nil {
		g.exits[next] = &door{changed: &g.core.changed}
		next.entrances = append(next.entrances, g.exits[next])
	}
	return g.exits[next]
}

// busy reads the exits first, so a publish that moves meanwhile can only make
// it err toward true. The caller holds core.mu.
func (g *gate) busy() bool {
	var left, entered uint64
	for _, d := range g.exits {
		left += d.passed.Load()
	}
	for _, d := range g.entrances {
		entered += d.passed.Load()
	}
	return (entered-left)&^watchedBit != 0
}

// awaitIdle may miss a door that is added while it sleeps, but whoever keeps the
// gate busy leaves by an older one.
func (g *gate) awaitIdle(ctx context.Context) {
	await(ctx, &g.core.changed, func() bool {
		for _, d := range g.exits {
			d.passed.Or(watchedBit)
		}
		return !g.busy()
	})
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
// ended. The counts cannot tell which of them it is. The caller holds core.mu.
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
