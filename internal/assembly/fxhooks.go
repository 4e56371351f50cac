package assembly

import (
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/lifecycle"
)

// adoptFxHooks credits the pending hooks to a function that has not returned.
// If late is not nil, it gets all further hooks.
func (a *Assembly) adoptFxHooks(late func(fxbridge.Batch)) {
	a.mu.Lock()
	run := a.fx.running
	a.mu.Unlock()
	if batch := a.fx.lifecycle.Take(late); len(batch) > 0 {
		a.addFx(run, batch, nil)
	}
}

func (a *Assembly) adoptLateFxHooks(batch fxbridge.Batch) {
	a.addFx(fxRun{}, batch, nil)
	a.HookAdded()
}

// addFx records a function's run, and puts any hooks of its in the graph. Run
// is zero if they were appended through a Lifecycle that somebody kept.
func (a *Assembly) addFx(run fxRun, batch fxbridge.Batch, failure error) {
	c := &Component{Record: Record{FxFunc: run.FxFunc, Built: instant(), Failed: failure}}
	name := run.label.Subject
	if run.Name != "" {
		c.Built.Begin = run.began
	} else {
		c.FxFunc.Name = batch[0].Caller.Frame().Function + "()"
		name = c.FxFunc.String()
	}
	if len(batch) > 0 && !batch[0].Annotation() {
		c.FxFunc.Site = batch[0].Caller
		name += ", hook at " + c.FxFunc.Site.Place()
	}
	c.noteHooks(batch)

	a.mu.Lock()
	c.Index, a.components = len(a.components), append(a.components, c)
	if a.fx.edges != nil {
		c.After = a.fx.edges.uses(c.FxFunc.ID)
		a.fx.edges.ran(c, batch)
	}
	if len(batch) > 0 {
		a.chain(c, name)
	}
	a.mu.Unlock()

	if len(batch) > 0 {
		a.Graph.Append(c.Handle, batch.Hooks(a.FxLog)...)
	}
}

// chain puts a function's hooks after all the others, as fx does, and after
// whatever of ebb's is built. It requires mu.
func (a *Assembly) chain(c *Component, name string) {
	if a.fx.lastHooks != nil {
		c.After = append(c.After, a.fx.lastHooks.Index)
	}
	if len(a.byEntry) > 0 {
		c.Assumed = a.newest
	}
	a.fx.lastHooks = c
	a.add(c, lifecycle.Node{Name: name, Phase: new(lifecycle.PhaseDefault), First: a.first})
}
