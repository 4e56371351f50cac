package assembly

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/traits"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

var (
	errUnwound = errors.New("it did not return")
	errNoRun   = errors.New("it is app.Supervised(), but its value has no method Run(context.Context) error of its own")
)

// outcome is how a component's function ended.
type outcome struct {
	signature.Results
	err error
}

// adopt takes charge of what a function built, and returns its error.
func (a *Assembly) adopt(c *Component, o outcome) error {
	a.mu.Lock()
	var appended fxbridge.Batch
	if c.lifecycle != nil {
		appended = c.lifecycle.Take(func(late fxbridge.Batch) {
			a.appendHooks(c, late)
			a.HookAdded()
		})
	}
	claim := &traits.Claim{Owner: traits.Owner(c.Index), Inputs: c.args, Supervised: c.Entry.Supervises(o.Values)}
	hooks := a.valueHooks(c, claim, o.Results, appended.Stops() || c.hasOnStop())
	if c.release != nil {
		hooks = slices.Insert(hooks, 0, lifecycle.Hook{Dispose: func(context.Context) error { c.release(); return nil }})
	}
	runs := slices.ContainsFunc(hooks, func(h lifecycle.Hook) bool { return h.Run != nil })
	if o.err == nil && c.Entry.Supervised && !c.Entry.Override && !runs {
		o.err = errNoRun
	}
	if c.Built.End, c.Failed = time.Now(), o.err; o.err == nil {
		c.values = o.Values
	}
	c.args = nil
	a.addNode(c, claim.Lenders, len(hooks)+len(appended) > 0)
	c.noteHooks(appended)
	a.mu.Unlock()

	if hooks = append(hooks, appended.Hooks(a.FxLog)...); len(hooks) > 0 {
		a.Graph.Append(c.Handle, hooks...)
	}
	return o.err
}

// adoptSoFar is for a function that is still running.
func (a *Assembly) adoptSoFar(c *Component) {
	a.mu.Lock()
	var appended fxbridge.Batch
	if c.Built.End.IsZero() {
		if c.lifecycle != nil {
			appended = c.lifecycle.Take(nil)
		}
		a.addNode(c, nil, true)
	}
	a.mu.Unlock()
	a.appendHooks(c, appended)
}

func (a *Assembly) appendHooks(c *Component, batch fxbridge.Batch) {
	if len(batch) == 0 {
		return
	}
	a.mu.Lock()
	c.noteHooks(batch)
	handle := c.Handle
	a.mu.Unlock()
	a.Graph.Append(handle, batch.Hooks(a.FxLog)...)
}

// addNode puts c in the graph with no hooks, which runs no user code. It
// requires mu.
func (a *Assembly) addNode(c *Component, lenders []traits.Owner, closes bool) {
	if c.Handle != nil {
		return
	}
	e := c.Entry
	node := lifecycle.Node{Phase: statedPhase(e, closes), First: a.first, CloseWithin: e.CloseWithin}
	for dependency := range e.Dependencies {
		if h := a.byEntry[dependency.Index].Handle; h != nil {
			node.DependsOn = append(node.DependsOn, h)
		}
	}
	for _, lender := range lenders {
		if lender != traits.Outsider && lender != traits.Owner(c.Index) {
			c.After = append(c.After, int(lender))
		}
	}
	if e.Listens || c.scope != nil {
		node.Drain = a.scopeFor(c).Drain
	}
	if closes || node.Drain != nil || c.lifecycle != nil { // or it will never have a step to name
		node.Name = e.Subject()
	}
	a.add(c, node)
}

func statedPhase(e *wiring.Entry, closes bool) *lifecycle.Phase {
	if e.First && e.Phase == nil && closes {
		return new(lifecycle.PhaseDefault) // so that a First in a lower phase outlasts it
	}
	return e.Phase
}

// add requires mu.
func (a *Assembly) add(c *Component, node lifecycle.Node) {
	for _, i := range c.After {
		node.DependsOn = append(node.DependsOn, a.components[i].Handle)
	}
	c.Handle = a.Graph.Add(node)
	if c.Assumed != nil {
		a.Graph.Assume(c.Handle, c.Assumed.Handle)
	}
	a.newest = c
}
