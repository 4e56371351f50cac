package wiring

import (
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// bind connects every input to its provider.
func (c *checker) bind() {
	for i := 0; i < len(c.entries); i++ { // collections are appended on the way
		e := c.entries[i]
		e.Index = i
		if e.Kind == Collector {
			continue
		}
		e.Needs = make([]Need, 0, len(e.Func.Inputs)+len(e.DependsOn))
		for j, in := range e.Func.Inputs {
			if j == 0 && e.Func.TakesContext() {
				e.Needs = append(e.Needs, Need{Input: in, Builtin: true})
			} else {
				e.Needs = append(e.Needs, c.need(e, in))
			}
		}
		for _, t := range e.DependsOn {
			e.Needs = append(e.Needs, c.need(e, signature.Input{Key: signature.Key{Type: t}}))
		}
		if e.Kind == Listener && len(e.Needs) > 0 {
			for _, o := range e.Needs[0].From {
				o.Entry.Listens = true
			}
		}
	}
	c.spareOwnDependencies()
}

func (c *checker) need(e *Entry, in signature.Input) Need {
	n := Need{Input: in}
	if in.Key == (signature.Key{Type: in.Type}) {
		if n.Builtin = c.Builtin(in.Type); n.Builtin && in.Type != c.Replaceable {
			return n
		}
		if c.IsAll(in.Type) {
			c.collect(in.Type)
		}
	}

	var decorated bool
	n.From, decorated = c.visible(in.Key, e.Module, e)
	switch {
	case in.Group != "" && !decorated:
		n.Slot, n.Foreign = in.Key, c.mayBeInFx(in.Key)
	case len(n.From) > 0:
		n.Slot = n.From[0].Slot
	case c.mayBeInFx(in.Key):
		n.Slot, n.Foreign = in.Key, true
	case !in.Optional && !n.Builtin, nearest(c.ambiguous, in.Key, e.Module) != nil:
		if !slices.ContainsFunc(e.Needs, func(earlier Need) bool { return earlier.Input == in }) {
			c.missing(e, e.verb(len(e.Needs)), in.Key)
		}
	}
	return n
}

func (c *checker) mayBeInFx(key signature.Key) bool {
	_, ok := c.fxProvider(key)
	return ok || c.Fx != nil && !c.Fx.Complete()
}

// visible returns what a function in module m gets for key: the nearest
// decorator other than itself, or else the nearest provider.
func (c *checker) visible(key signature.Key, m *Module, asker *Entry) (offers []*Offer, decorated bool) {
	originals := c.provided(key, m)
	for ; len(c.decorators) > 0; m = m.Parent {
		if d := c.decorators[scoped{Key: key, module: m}]; d != nil && d.Entry != asker {
			return []*Offer{d}, true
		}
		// A private value is hidden from the decorators above its module too.
		if m == nil || len(originals) > 0 && originals[0].scoped() == (scoped{Key: key, module: m, private: true}) {
			break
		}
	}
	return originals, false
}

// provided returns the providers of key that module m can see.
func (c *checker) provided(key signature.Key, m *Module) []*Offer {
	return nearest(c.providers, key, m)
}

// spareOwnDependencies gives ebb's logger to whatever the user's own logger is
// built from, such as its configuration, which would otherwise be a cycle.
func (c *checker) spareOwnDependencies() {
	for _, e := range c.entries {
		if !slices.ContainsFunc(e.Offers, c.isReplaceable) {
			continue
		}
		Visit([]*Entry{e}, func(dependency *Entry) {
			for i := range dependency.Needs {
				if n := &dependency.Needs[i]; madeFrom(n, e) {
					n.unbind()
				}
			}
		})
	}
}

// madeFrom reports whether n is for the logger that e gives, or for one that
// decorates it.
func madeFrom(n *Need, e *Entry) bool {
	if !n.Builtin || len(n.From) == 0 {
		return false
	}
	giver := n.From[0].Entry
	if giver == e || giver.Kind != Decorator {
		return giver == e
	}
	i := slices.IndexFunc(giver.Needs, func(inner Need) bool { return inner.Key == n.Key })
	return i >= 0 && madeFrom(&giver.Needs[i], e)
}

// Visit calls visit once for each of roots and all that they depend on, a user
// before the dependencies that are found through it.
func Visit(roots []*Entry, visit func(*Entry)) {
	seen := map[*Entry]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if e := queue[0]; !seen[e] {
			seen[e] = true
			visit(e)
			queue = slices.AppendSeq(queue, e.Dependencies)
		}
	}
}

// Dependencies yields the entries that fill e's needs, perhaps repeatedly.
func (e *Entry) Dependencies(yield func(*Entry) bool) {
	for i := range e.Needs {
		for _, o := range e.Needs[i].From {
			if !yield(o.Entry) {
				return
			}
		}
	}
}
