package assembly

import (
	"context"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/traits"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

const (
	onStopCloser  = "OnStop hook"
	cleanupCloser = "cleanup"
)

func (c *Component) noteHooks(batch fxbridge.Batch) {
	if batch.Stops() && !c.hasOnStop() {
		c.Closers = slices.Insert(c.Closers, 0, onStopCloser)
	}
}

func (c *Component) hasOnStop() bool { return slices.Contains(c.Closers, onStopCloser) }

// valueHooks returns a hook for each result that ebb has to start or close.
// The others are claimed all the same, so that no later function is taken for
// their owner.
func (a *Assembly) valueHooks(c *Component, claim *traits.Claim, results signature.Results, hasOnStop bool) (hooks []lifecycle.Hook) {
	e := c.Entry
	if !e.Kind.Provides() {
		return nil
	}
	for _, result := range flattened(e, results.Values) {
		t, value := a.owners.Take(claim, result)
		hooks = c.withValue(hooks, managed(e, t, hasOnStop, results.Cleanup != nil), value)
	}
	if results.Cleanup != nil {
		hooks = c.withCleanup(hooks, results.Cleanup)
	}
	return hooks
}

// withValue adds a value's hook, if it needs one, and notes its closers.
func (r *Record) withValue(hooks []lifecycle.Hook, t traits.Traits, value any) []lifecycle.Hook {
	if t == (traits.Traits{}) {
		return hooks
	}
	r.Closers = append(t.Closers(), r.Closers...)
	return append(hooks, t.Hook(value))
}

// withCleanup puts a cleanup in the first hook, which is the last to close.
func (r *Record) withCleanup(hooks []lifecycle.Hook, cleanup func(context.Context) error) []lifecycle.Hook {
	if len(hooks) == 0 {
		hooks = make([]lifecycle.Hook, 1)
	}
	hooks[0].Dispose = cleanup
	r.Closers = append(r.Closers, cleanupCloser)
	return hooks
}

// managed returns those of a value's traits that are left to ebb.
func managed(e *wiring.Entry, t traits.Traits, hasOnStop, hasCleanup bool) traits.Traits {
	switch {
	case e.Kind == wiring.Supply:
		return traits.Traits{}
	case e.Unmanaged || hasOnStop:
		return t.OnlyRun()
	case hasCleanup:
		return t.WithoutDispose()
	}
	return t
}

// flattened spreads out the results that are several members of a group.
func flattened(e *wiring.Entry, values []reflect.Value) []reflect.Value {
	spreads := func(out signature.Output) bool { return out.Flatten || out.Group != "" && e.Kind == wiring.Decorator }
	if !slices.ContainsFunc(e.Func.Outputs, spreads) {
		return values
	}
	var all []reflect.Value
	for i, v := range values {
		if !spreads(e.Func.Outputs[i]) {
			all = append(all, v)
			continue
		}
		for _, member := range v.Seq2() {
			all = append(all, member)
		}
	}
	return all
}
