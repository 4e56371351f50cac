package assembly

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
)

// A blocking constructor is two providers to dig. Launch takes its inputs,
// starts it on a goroutine and gives a future at once; await takes the future
// and gives its outputs. Asking for all futures before any output is what
// makes the constructors overlap.

// takesFuture reports whether launch is given the future of a need in place of
// its value, so that the resolver need not wait for it. With fx options the
// value has to pass through dig, where one of them may decorate it.
func (a *Assembly) takesFuture(e *wiring.Entry, n *wiring.Need) bool {
	return e.Blocks() && len(a.Fx) == 0 && n.Group == "" && len(n.From) == 1 && n.From[0].Entry.Blocks()
}

func (a *Assembly) launch(c *Component, asked []reflect.Value) {
	c.future = make(chan struct{})
	a.mu.Lock()
	aborted := a.ctx.Err() != nil
	if !aborted {
		a.launched = append(a.launched, c)
	}
	a.mu.Unlock()
	if aborted {
		a.exitIfAborted()
	}

	label, asked := c.label("build"), slices.Clone(asked)
	go func() {
		defer close(c.future)
		if !a.redeemFutures(c.Entry, asked) {
			return
		}
		ctx, keep := a.lastingContext(c)
		defer keep()
		call := step.Go(ctx, label, func(ctx context.Context) error { return a.call(ctx, c, asked) }, nil)
		_, err := a.Steps.Attempt(a.ctx, call)
		a.fail(step.Unless(err, errAborted))
	}()
}

// redeemFutures replaces each future in asked with its value, and reports
// false if the build was aborted meanwhile.
func (a *Assembly) redeemFutures(e *wiring.Entry, asked []reflect.Value) bool {
	for i := range e.Needs {
		n := &e.Needs[i]
		if a.takesFuture(e, n) {
			if !a.awaitFuture(a.byEntry[n.From[0].Entry.Index]) {
				return false
			}
			asked[0], _ = a.built(n.From[0])
		}
		if n.Asks() {
			asked = asked[1:]
		}
	}
	return true
}

func (a *Assembly) awaitFuture(c *Component) (built bool) {
	select {
	case <-c.future:
	case <-a.ctx.Done():
	}
	return a.ctx.Err() == nil
}

// await runs on the resolver.
func (a *Assembly) await(c *Component) {
	a.exitIfAborted()
	a.resolver.Relabel(step.Label{})
	if !a.awaitFuture(c) {
		a.resolver.Exit(errAborted)
	}
}

// awaitLaunched is called once nothing more can be launched.
func (a *Assembly) awaitLaunched() {
	a.mu.Lock()
	launched := a.launched
	a.mu.Unlock()
	for _, c := range launched {
		<-c.future
	}
}

// lastingContext returns a context that ends with the build until keep is
// called, and after that only when the component is disposed.
func (a *Assembly) lastingContext(c *Component) (ctx context.Context, keep func() bool) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(a.ctx))
	c.release = func() { cancel(nil) }
	return ctx, context.AfterFunc(a.ctx, func() { cancel(context.Cause(a.ctx)) })
}

// launchOrder returns the blocking constructors that roots need, those first
// that make the resolver wait least.
func (a *Assembly) launchOrder(roots []*wiring.Entry) (blocking []*wiring.Entry) {
	if !slices.ContainsFunc(a.plan.Entries, (*wiring.Entry).Blocks) {
		return nil
	}
	// Both are counted in blocking constructors, one after another.
	type depth struct{ untilBuilt, resolverWaits int }
	depths := map[*wiring.Entry]depth{}
	var measure func(*wiring.Entry) depth
	measure = func(e *wiring.Entry) depth {
		d, known := depths[e]
		if known {
			return d
		}
		for i := range e.Needs {
			for _, o := range e.Needs[i].From {
				below := measure(o.Entry)
				d.untilBuilt = max(d.untilBuilt, below.untilBuilt)
				if a.takesFuture(e, &e.Needs[i]) {
					d.resolverWaits = max(d.resolverWaits, below.resolverWaits)
				} else {
					d.resolverWaits = max(d.resolverWaits, below.untilBuilt)
				}
			}
		}
		if e.Blocks() {
			d.untilBuilt++
			blocking = append(blocking, e)
		}
		depths[e] = d
		return d
	}
	for _, e := range roots {
		measure(e)
	}
	slices.SortStableFunc(blocking, func(a, b *wiring.Entry) int {
		return cmp.Compare(depths[a].resolverWaits, depths[b].resolverWaits)
	})
	return blocking
}
