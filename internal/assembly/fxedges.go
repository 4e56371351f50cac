package assembly

import (
	"slices"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
)

// fxEdges keeps order between ebb's components and the hooks of fx functions.
// What a signature shows becomes a dependency, which beats any phase. Beyond
// that, fx code may count on all hooks running in the order they were appended,
// so that order is assumed wherever phases allow. The assembly's mu guards it.
type fxEdges struct {
	functions map[fxbridge.ID]*fxFunction
	givers    map[signature.Key][]*fxFunction // those that may have a hand in a key's value
	taken     map[signature.Key]bool          // by fx functions
	shared    map[int]bool                    // the components built from something that fx code has seen
}

// fxFunction is the functions with one ID, which is almost always one function.
type fxFunction struct {
	invoked bool
	fromFx  map[*fxFunction]bool // the givers of its inputs
	fromEbb map[*Component]bool
	behind  []int // the components that its users follow, once it has run
}

func (a *Assembly) prepareFxEdges(survey *fxbridge.Survey) {
	if len(a.byEntry) == 0 {
		return
	}
	e := &fxEdges{
		functions: map[fxbridge.ID]*fxFunction{},
		givers:    map[signature.Key][]*fxFunction{},
		taken:     map[signature.Key]bool{},
		shared:    map[int]bool{},
	}
	all := survey.Keys()
	for id, keys := range all {
		e.add(id, keys)
	}
	offered := map[signature.Key][]*Component{}
	for _, c := range a.byEntry {
		for _, o := range c.Entry.Offers {
			offered[o.Slot] = append(offered[o.Slot], c)
		}
	}
	for id, f := range e.functions {
		for key := range all[id].Takes {
			for _, giver := range e.givers[key] {
				f.fromFx[giver] = true
			}
			for _, c := range offered[key] {
				f.fromEbb[c] = true
			}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fx.edges = e
}

func (e *fxEdges) add(id fxbridge.ID, keys fxbridge.Keys) {
	f := &fxFunction{invoked: len(keys.Gives) == 0, fromFx: map[*fxFunction]bool{}, fromEbb: map[*Component]bool{}}
	e.functions[id] = f
	for key := range keys.Gives {
		e.givers[key] = append(e.givers[key], f)
	}
	for key := range keys.Takes {
		e.taken[key] = true
		if f.invoked && key.Type != lifecycleType && key.Type != shutdownerType {
			e.givers[key] = append(e.givers[key], f) // it may be what closes the value
		}
	}
}

// uses returns the nearest components behind a function's inputs.
func (e *fxEdges) uses(id fxbridge.ID) (components []int) {
	f := e.functions[id]
	if f == nil {
		return nil
	}
	for giver := range f.fromFx {
		components = append(components, giver.behind...)
	}
	for c := range f.fromEbb {
		if c.Handle != nil {
			components = append(components, c.Index)
		}
	}
	return distinct(components)
}

func distinct(indexes []int) []int {
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// ran notes what a function's users have to follow: its hooks, or else what it
// used. An invoke has no users, but one with nothing to start is closing what
// it was given.
func (e *fxEdges) ran(c *Component, batch fxbridge.Batch) {
	switch f := e.functions[c.FxFunc.ID]; {
	case f == nil:
	case len(batch) > 0 && (!f.invoked || !batch.Starts()):
		f.behind = []int{c.Index}
	case !f.invoked:
		f.behind = distinct(append(f.behind, c.After...))
	}
}

// assumeFxInputs orders c after the hooks behind its inputs. If fx code has had
// a hand in those, any hook so far may be the one that closes them. It requires
// mu.
func (a *Assembly) assumeFxInputs(c *Component) {
	e := a.fx.edges
	if e == nil {
		return
	}
	for i := range c.Entry.Needs {
		n := &c.Entry.Needs[i]
		if !n.Asks() {
			continue
		}
		for _, giver := range e.givers[n.Slot] {
			c.After = append(c.After, giver.behind...)
		}
		if n.Foreign || e.taken[n.Slot] {
			e.shared[c.Index] = true
		}
	}
	for dependency := range c.Entry.Dependencies {
		if e.shared[dependency.Index] {
			e.shared[c.Index] = true
		}
	}
	if e.shared[c.Index] {
		c.Assumed = a.fx.lastHooks
	}
}
