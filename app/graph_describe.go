package app

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/assembly"
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

const (
	fxKind  = "fx"
	nothing = -1
)

// description is Graph.Components in the making: the wiring, then the progress.
type description struct {
	components []ComponentInfo
	// notRun holds the IDs of the fx functions that no record has claimed. fx's
	// events cannot tell namesakes apart, so they are claimed as written.
	notRun map[fxbridge.ID][]int
}

func newDescription(plan *wiring.Plan, fxOptions []fx.Option) *description {
	d := &description{components: make([]ComponentInfo, 0, len(plan.Entries))}
	for _, e := range plan.Entries {
		c := ComponentInfo{Name: e.Title(), Kind: string(e.Kind), Module: e.Module.Path(), First: e.First, Assumes: e.UsesAll}
		c.Func, c.Source = e.Source()
		for dependency := range e.Dependencies {
			c.DependsOn = append(c.DependsOn, dependency.Index)
		}
		d.add(c)
	}
	if len(fxOptions) > 0 {
		d.addFx(plan, fxbridge.NewSurvey(fxOptions).List())
	}
	return d
}

func (d *description) add(c ComponentInfo) (id int) {
	c.ID, c.State = len(d.components), lifecycle.Declared
	c.Build.After, c.Start.After, c.Close.After = nothing, nothing, nothing
	d.components = append(d.components, c)
	return c.ID
}

// addFx adds the functions inside Fx, and the edges to and from them.
func (d *description) addFx(plan *wiring.Plan, listing *fxbridge.Listing) {
	dependOn := func(c *ComponentInfo, functions []int) {
		for _, i := range functions {
			c.DependsOn = append(c.DependsOn, len(plan.Entries)+i)
		}
	}
	offered := map[signature.Key][]int{}
	for _, e := range plan.Entries {
		for _, o := range e.Offers {
			offered[o.Slot] = append(offered[o.Slot], e.Index)
		}
		for i := range e.Needs {
			if n := &e.Needs[i]; n.Foreign {
				dependOn(&d.components[e.Index], listing.Givers(n.Key))
			}
		}
	}
	d.notRun = map[fxbridge.ID][]int{}
	for _, fn := range listing.Functions {
		c := ComponentInfo{Name: fn.Title, Kind: fxKind, Func: fn.Func, Source: fn.Place, Module: fn.ModulePath}
		dependOn(&c, fn.Uses)
		for _, key := range fn.Outside {
			c.DependsOn = append(c.DependsOn, offered[key]...)
		}
		d.notRun[fn.ID] = append(d.notRun[fn.ID], d.add(c))
	}
}

// claim returns the ID of a record's component.
func (d *description) claim(r assembly.Record) int {
	if r.Entry != nil {
		return r.Index
	}
	fn := r.FxFunc
	if ids := d.notRun[fn.ID]; len(ids) > 0 {
		d.notRun[fn.ID] = ids[1:]
		return ids[0]
	}
	return d.add(ComponentInfo{Name: fn.Name, Kind: fxKind, Func: fn.Name, Source: fn.Site.Place(), Module: fn.Module})
}

func (d *description) addProgress(records []assembly.Record, statuses map[*lifecycle.Handle]lifecycle.Status) {
	ids, byHandle := make([]int, len(records)), make(map[*lifecycle.Handle]int, len(records))
	for i, r := range records {
		if ids[i] = d.claim(r); r.Handle != nil {
			byHandle[r.Handle] = ids[i]
		}
	}
	idOf := func(h *lifecycle.Handle) int {
		if id, known := byHandle[h]; known {
			return id
		}
		return nothing
	}
	for i, r := range records {
		c, status := &d.components[ids[i]], statuses[r.Handle]
		c.State, c.ClosedBy, c.Notifies = stateOf(r, status), r.Closers, r.Notifies
		c.Build.Span, c.Build.Err = r.Built, r.Failed
		if r.Handle == nil {
			continue
		}
		c.place(status)
		// An alias depends on its owner. What lies behind an input from fx is
		// reached through that input's function.
		if r.Entry != nil && !slices.ContainsFunc(r.Entry.Needs, func(n wiring.Need) bool { return n.Foreign }) {
			for _, other := range r.After {
				c.DependsOn = append(c.DependsOn, ids[other])
			}
		}
		c.Assumes = c.Assumes || r.Assumed != nil || r.Entry == nil && len(r.After) > 0
		c.Start = Stage{Span: status.Start, After: idOf(status.StartsAfter), Err: status.StartErr}
		c.Close = Stage{Span: status.Close, After: idOf(status.ClosesAfter), Err: status.CloseErr}
	}
}

func stateOf(r assembly.Record, status lifecycle.Status) lifecycle.State {
	switch {
	case r.Failed != nil:
		return lifecycle.Failed
	case r.Built.Begin.IsZero():
		return lifecycle.Declared
	case r.Built.End.IsZero():
		return lifecycle.Building
	}
	return cmp.Or(status.State, lifecycle.Built)
}

func (c *ComponentInfo) place(status lifecycle.Status) {
	c.Phase, c.First, c.CloseRank = status.Phase, status.First, status.CloseRank
}

// addForecast orders the components as a rehearsal did.
func (d *description) addForecast(rehearsed []assembly.Record, statuses map[*lifecycle.Handle]lifecycle.Status) {
	for i, r := range rehearsed {
		if r.Handle == nil {
			continue
		}
		c := &d.components[i]
		c.place(statuses[r.Handle])
		if c.Notifies = r.Notifies; c.Build.End.IsZero() {
			c.ClosedBy = r.Closers
		}
	}
}

func (d *description) finish() []ComponentInfo {
	for i := range d.components {
		c := &d.components[i]
		c.DependsOn, c.Notifies = sortedSet(c.DependsOn), sortedSet(c.Notifies)
	}
	inferBuildOrder(d.components)
	return d.components
}

func sortedSet(ids []int) []int {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// handover is how soon after a dependency ends a constructor has to begin to
// be taken for waiting on it, though something that ran beside it ended later.
const handover = time.Millisecond

// inferBuildOrder sets Build.After. Nothing pauses between functions, so each
// waited for the one that ended last before it began: a dependency, or the
// previous one of those that run one at a time.
func inferBuildOrder(components []ComponentInfo) {
	var ended []*ComponentInfo
	for i := range components {
		if c := &components[i]; c.Build.End.After(c.Build.Begin) {
			ended = append(ended, c)
		}
	}
	slices.SortStableFunc(ended, func(a, b *ComponentInfo) int { return a.Build.End.Compare(b.Build.End) })

	for i := range components {
		c := &components[i]
		began := c.Build.Begin
		before := sort.Search(len(ended), func(j int) bool { return ended[j].Build.End.After(began) })
		if before == 0 {
			continue
		}
		latest := ended[before-1]
		c.Build.After = latest.ID
		best := slices.MaxFunc([]time.Time{began.Add(-handover), latest.Build.Begin}, time.Time.Compare)
		for _, id := range c.DependsOn {
			if d := components[id].Build; d.End.After(d.Begin) && d.End.After(best) && !d.End.After(began) {
				c.Build.After, best = id, d.End
			}
		}
	}
}
