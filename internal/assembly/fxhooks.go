package assembly

import (
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/lifecycle"
)

// adoptFxHooks credits the pending hooks to the function that is running. If
// late is not nil, it gets all further hooks.
func (a *Assembly) adoptFxHooks(late func(fxbridge.Batch)) *Component {
	a.mu.Lock()
	run := a.fx.running
	a.mu.Unlock()
	return a.addFxHooks(run, a.fx.lifecycle.Take(late))
}

func (a *Assembly) adoptLateFxHooks(batch fxbridge.Batch) {
	a.addFxHooks(fxRun{}, batch)
	a.HookAdded()
}

// addFxHooks chains a function's hooks after all the others, as fx does. Run
// is zero if they were appended through a Lifecycle that somebody kept.
func (a *Assembly) addFxHooks(run fxRun, batch fxbridge.Batch) *Component {
	if len(batch) == 0 {
		return nil
	}
	caller, name := batch[0].Caller, run.label.Subject
	if run.Name == "" {
		name = caller.Frame().Function + "()"
		run.Name = name
	}
	if !batch[0].Annotation() {
		run.Site = caller
		name += ", hook at " + caller.Place()
	}

	a.mu.Lock()
	c := a.recordFx(run)
	c.noteHooks(batch)
	a.orderFxHooks(c, batch)
	a.fx.lastHooks = c
	a.add(c, lifecycle.Node{Name: name, Phase: new(lifecycle.PhaseDefault), First: a.first})
	a.mu.Unlock()

	a.Graph.Append(c.Handle, batch.Hooks(a.FxLog)...)
	return c
}
