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
	keys    map[fxbridge.ID]fxbridge.Keys
	offered map[signature.Key][]*Component // by ebb's entries
	behind  map[signature.Key][]int        // the components that a key's users follow because of fx functions
	taken   map[signature.Key]bool         // by fx functions
	shared  map[int]bool                   // the components built from something that fx code has seen
}

func (a *Assembly) prepareFxEdges(survey *fxbridge.Survey) {
	if len(a.byEntry) == 0 {
		return
	}
	edges := &fxEdges{
		keys:    survey.Keys(),
		offered: map[signature.Key][]*Component{},
		behind:  map[signature.Key][]int{},
		taken:   map[signature.Key]bool{},
		shared:  map[int]bool{},
	}
	for _, c := range a.byEntry {
		for _, o := range c.Entry.Offers {
			edges.offered[o.Slot] = append(edges.offered[o.Slot], c)
		}
	}
	for id, keys := range edges.keys {
		for _, key := range keys.Takes {
			edges.taken[key] = edges.taken[key] || !id.Plumbing()
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fx.edges = edges
}

// uses returns the nearest components behind a function's inputs.
func (e *fxEdges) uses(id fxbridge.ID) (components []int) {
	for _, key := range e.keys[id].Takes {
		components = append(components, e.behind[key]...)
		for _, c := range e.offered[key] {
			if c.Handle != nil {
				components = append(components, c.Index)
			}
		}
	}
	return distinct(components)
}

func (e *fxEdges) putBehind(keys []signature.Key, components ...int) {
	for _, key := range keys {
		e.behind[key] = distinct(append(e.behind[key], components...))
	}
}

func distinct(indexes []int) []int {
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

// orderFxHooks requires mu.
func (a *Assembly) orderFxHooks(c *Component, batch fxbridge.Batch) {
	if e := a.fx.edges; e != nil {
		c.Assumed = a.newest
		// An invoke with nothing to start is closing what it was given.
		if keys := e.keys[c.FxFunc.ID]; len(keys.Gives) == 0 && !batch.Starts() {
			e.putBehind(slices.DeleteFunc(slices.Clone(keys.Takes), isBuiltin), c.Index)
		}
	}
	if a.fx.lastHooks != nil {
		c.After = append(c.After, a.fx.lastHooks.Index)
	}
}

func isBuiltin(key signature.Key) bool {
	return key.Type == lifecycleType || key.Type == shutdownerType
}

// noteFxResults puts a function's hooks, or else what it used, behind its
// results. It requires mu.
func (a *Assembly) noteFxResults(c *Component) {
	switch e := a.fx.edges; {
	case e == nil:
	case c.Handle != nil:
		e.putBehind(e.keys[c.FxFunc.ID].Gives, c.Index)
	default:
		e.putBehind(e.keys[c.FxFunc.ID].Gives, c.After...)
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
		c.After = append(c.After, e.behind[n.Slot]...)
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
