package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"
)

// work is an application that every container is given in its own terms.
type work struct {
	components []component
	// perModule, if positive, puts that many components in each module, with an
	// invoke that takes them.
	perModule int
	style     style
	steps     atomic.Int64 // constructors, starts and stops that have run
}

// style is what a component has to start and stop.
type style int

const (
	bare    style = iota // nothing
	hooks                // a hook on the container's lifecycle
	methods              // Start and Stop methods; hooks for a container that has no such notion
)

type component struct {
	uses               []int
	phase              int
	build, start, stop time.Duration
}

// shape returns the components that the i-th one uses, all earlier than it.
type shape func(r *rand.Rand, i int) []int

// random gives each component up to three dependencies among all before it.
func random(r *rand.Rand, i int) (uses []int) {
	for range min(i, r.IntN(4)) {
		if used := r.IntN(i); !slices.Contains(uses, used) {
			uses = append(uses, used)
		}
	}
	return uses
}

func chain(_ *rand.Rand, i int) []int { return []int{i - 1}[:min(i, 1)] }
func fan(_ *rand.Rand, i int) []int   { return []int{0}[:min(i, 1)] }

func generate(seed uint64, n int, shape shape, style style) *work {
	r := rand.New(rand.NewPCG(seed, uint64(n)))
	w := &work{components: make([]component, n), style: style}
	for i := range w.components {
		w.components[i].uses = shape(r, i)
	}
	return w
}

// slow makes the chosen step of each component take 1 to 100 ms.
func (w *work) slow(seed uint64, step func(*component) *time.Duration) *work {
	r := rand.New(rand.NewPCG(seed, 0))
	for i := range w.components {
		*step(&w.components[i]) = time.Duration(1+r.IntN(100)) * time.Millisecond
	}
	return w
}

func building(c *component) *time.Duration { return &c.build }
func starting(c *component) *time.Duration { return &c.start }
func stopping(c *component) *time.Duration { return &c.stop }

// halfInstant makes every second constructor take no time, and so no context.
func (w *work) halfInstant() *work {
	for i := 1; i < len(w.components); i += 2 {
		w.components[i].build = 0
	}
	return w
}

func (w *work) inModules(perModule int) *work {
	w.perModule = perModule
	return w
}

// inPhases gives every component a phase of its own.
func (w *work) inPhases() *work {
	for i := range w.components {
		w.components[i].phase = i + 1
	}
	return w
}

// criticalPath is the least time in which any container could do the step.
func (w *work) criticalPath(step func(*component) *time.Duration) time.Duration {
	done := make([]time.Duration, len(w.components))
	for i, c := range w.components {
		for _, used := range c.uses {
			done[i] = max(done[i], done[used])
		}
		done[i] += *step(&c)
	}
	return slices.Max(done)
}

// sinks lists the components that nothing uses. A lazy container is asked for
// them, and so builds everything.
func (w *work) sinks() (sinks []int) {
	used := make([]bool, len(w.components))
	for _, c := range w.components {
		for _, i := range c.uses {
			used[i] = true
		}
	}
	for i := range used {
		if !used[i] {
			sinks = append(sinks, i)
		}
	}
	return sinks
}

// instance is a built component.
type instance struct {
	work *work
	*component
}

func (w *work) build(i int) instance {
	in := instance{work: w, component: &w.components[i]}
	_ = in.take(in.build)
	return in
}

func (in instance) take(d time.Duration) error {
	in.work.steps.Add(1)
	time.Sleep(d)
	return nil
}

func (in instance) Start(context.Context) error { return in.take(in.start) }
func (in instance) Stop(context.Context) error  { return in.take(in.stop) }
