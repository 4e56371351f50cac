package inspect

import (
	"cmp"
	"slices"

	"github.com/ebb/ebb/lifecycle"
)

// What the page's template asks of a snapshot.

// Resolve returns the components with the given IDs.
func (s *snapshot) Resolve(ids []id) (components []*component) {
	for _, i := range ids {
		components = append(components, s.Components[i])
	}
	return components
}

// Modules returns the named modules, largest first.
func (s *snapshot) Modules() []members {
	modules := slices.DeleteFunc(modulesOf(s.counted()), func(m members) bool { return m.Path == "" })
	slices.SortStableFunc(modules, func(a, b members) int { return cmp.Compare(len(b.Components), len(a.Components)) })
	return modules
}

// tally is how many components are in one state.
type tally struct {
	State    lifecycle.State
	N        int
	X, Width percent
}

// States counts the components by state.
func (s *snapshot) States() (tallies []tally) {
	counted, counts := s.counted(), map[lifecycle.State]int{}
	for _, c := range counted {
		counts[c.State]++
	}
	var x percent
	for _, state := range []lifecycle.State{
		lifecycle.Failed, lifecycle.Closed, lifecycle.Closing, lifecycle.Stopped, lifecycle.Stopping,
		lifecycle.Started, lifecycle.Starting, lifecycle.Built, lifecycle.Building, lifecycle.Declared,
	} {
		if n := counts[state]; n > 0 {
			width := 100 * percent(n) / percent(len(counted))
			tallies, x = append(tallies, tally{state, n, x, width}), x+width
		}
	}
	return tallies
}

// Count returns the number of components that States counts.
func (s *snapshot) Count() int { return len(s.counted()) }

// Awaited returns the steps that p is waiting for now.
func (s *snapshot) Awaited(p *period) []*step {
	if !p.Running || p == s.Start && s.Close != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Waiting), func(w *step) bool { return w.GivenUp })
}

// Unclosed counts the components whose turn to close has not come.
func (s *snapshot) Unclosed() (n int) {
	for _, c := range s.Resolve(slices.Concat(s.CloseOrder...)) {
		if !s.Close.holds(c.Close) {
			n++
		}
	}
	return n
}

// Class returns the classes that colour a component.
func (s *snapshot) Class(c *component) string {
	class := string(c.State)
	if c.Failed() {
		class = string(lifecycle.Failed)
	}
	if s.Slow(c) {
		class += " critical"
	}
	return class
}
