package assembly

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// Component is an entry of the plan, or one function inside app.Fx.
type Component struct {
	Record

	asked     []reflect.Value // what dig gave a function that runs after fx has finished
	gathered  bool
	given     bool // dig has been given its values; used only on the resolver
	args      []reflect.Value
	values    []reflect.Value     // one for each output, once built
	lifecycle *fxbridge.Lifecycle // if it takes one
	scope     *bus.Bus            // if it has listeners or takes the bus
	future    chan struct{}       // closed when a blocking constructor has ended
	release   func()              // ends a blocking constructor's context
}

// Record is the part of a component that may be shown.
type Record struct {
	Index int
	// Entry is nil for a function inside app.Fx, which has an FxFunc instead.
	Entry  *wiring.Entry
	FxFunc FxFunc
	// Handle is nil until it is in the graph, as an fx function is only if it
	// has appended hooks.
	Handle *lifecycle.Handle
	Built  lifecycle.Span
	Failed error
	// Closers names the steps that close it, in order.
	Closers []string
	// After lists the components that it is ordered after, beyond its entry's
	// dependencies.
	After []int
	// Notifies lists the components that listen to what it publishes.
	Notifies []int
	// Assumed is the newest of all the components that it is assumed to use.
	Assumed *Component
}

// Records returns a copy of every component's record, at any moment.
func (a *Assembly) Records() []Record {
	a.mu.Lock()
	defer a.mu.Unlock()
	records := make([]Record, len(a.components))
	for i, c := range a.components {
		records[i] = c.Record
		records[i].Closers, records[i].After, records[i].Notifies = slices.Clone(c.Closers), slices.Clone(c.After), slices.Clone(c.Notifies)
	}
	return records
}

// Count returns the number of components built, counting an fx function's
// hooks as one.
func (a *Assembly) Count() (n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range a.components {
		if c.Entry == nil && c.Handle != nil || c.values != nil && (c.Entry.Kind == wiring.Constructor || c.Entry.Kind == wiring.Supply) {
			n++
		}
	}
	return n
}

func instant() lifecycle.Span {
	now := time.Now()
	return lifecycle.Span{Begin: now, End: now}
}

// Value returns the built value that the plan has for a type.
func (a *Assembly) Value(t reflect.Type) (value reflect.Value, ok bool) {
	offer := a.plan.Lookup(t)
	if offer == nil {
		return value, false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.built(offer)
}

// built requires mu, or that the offer's component is known to have ended.
func (a *Assembly) built(o *wiring.Offer) (value reflect.Value, ok bool) {
	if values := a.byEntry[o.Entry.Index].values; values != nil {
		return values[o.Result], true
	}
	return value, false
}

// callInline runs a function on the resolver.
func (a *Assembly) callInline(c *Component, action string, asked []reflect.Value) error {
	a.exitIfAborted()
	a.resolver.RelabelLazily(action, c.Entry.Subject)
	ctx := a.ctx
	if c.Entry.Kind == wiring.Decorator && c.Entry.Func.TakesContext() {
		var keep func() bool
		ctx, keep = a.lastingContext(c)
		defer keep()
	}
	err := a.call(ctx, c, asked)
	a.Steps.Finished(a.resolver, err)
	return err
}

func (c *Component) label(action string) step.Label {
	return step.Label{Action: action, Subject: c.Entry.Subject()}
}

// call runs the component's function. However that ends, whatever it left to
// close is in the graph afterwards.
func (a *Assembly) call(ctx context.Context, c *Component, asked []reflect.Value) (err error) {
	if !a.begin(ctx, c, asked) {
		return errAborted
	}
	returned := false
	defer func() {
		if !returned {
			_ = a.adopt(c, outcome{err: errUnwound})
		}
	}()
	results, err := c.Entry.Func.Call(c.args)
	returned = true
	return a.adopt(c, outcome{Results: results, err: err})
}

// begin reports false if the build has been aborted. It decides under the
// lock, so that salvage sees every function that does begin.
func (a *Assembly) begin(ctx context.Context, c *Component, asked []reflect.Value) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return false
	}
	c.Built.Begin = time.Now()
	c.args = a.arguments(ctx, c, asked)
	a.assumeFxInputs(c)
	return true
}
