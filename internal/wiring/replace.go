package wiring

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/traits"
)

// deciding returns the offers that say what a default or an override stands
// for. With As, those are the interfaces.
func (e *Entry) deciding() []*Offer {
	return slices.DeleteFunc(slices.Clone(e.Offers), func(o *Offer) bool { return !o.single() || o.incidental && e.As != nil })
}

func replaced(e *Entry) bool { return e.replacedBy != nil }

// dropDefaults leaves out each Default whose type something else provides.
func (c *checker) dropDefaults() {
	isDefault := func(e *Entry) bool { return e.Default && !e.Override }
	if !slices.ContainsFunc(c.entries, isDefault) {
		return
	}
	others := map[scoped][]*Offer{}
	for _, o := range c.offers(func(o *Offer) bool { return o.single() && !o.Entry.Default && !o.Entry.Override }) {
		others[o.scoped()] = append(others[o.scoped()], o)
	}
	for _, e := range c.entries {
		if !isDefault(e) {
			continue
		}
		for _, o := range e.deciding() {
			// Whatever takes its place has to reach all who could see it.
			rivals := others[scoped{Key: o.Key}]
			if e.Private {
				rivals = nearest(others, o.Key, e.Module)
			}
			if rivals != nil {
				e.replacedBy = rivals[0].Entry
			} else if _, ok := c.fxProvider(o.Key); ok {
				e.replacedBy = e
			}
		}
	}
	c.entries = slices.DeleteFunc(c.entries, replaced)
}

// applyOverrides puts each override in the place of what it replaces, so that
// a later override of the same type replaces it in turn.
func (c *checker) applyOverrides() {
	var overrides []*Entry
	c.entries = slices.DeleteFunc(c.entries, func(e *Entry) bool {
		if e.Override {
			overrides = append(overrides, e)
		}
		return e.Override
	})
	if overrides == nil {
		return
	}

	byKey := map[signature.Key][]*Offer{}
	place := func(e *Entry, index int) {
		c.entries[index], e.Index = e, index
		for _, o := range e.Offers {
			if o.single() {
				byKey[o.Key] = append(byKey[o.Key], o)
			}
		}
	}
	for i, e := range c.entries {
		place(e, i)
	}
	for _, e := range overrides {
		victims, ok := c.victimsOf(e, byKey)
		switch {
		case len(victims) > 0:
			e.inherit(victims)
			c.listOffers(e) // an inherited option that does not fit is simply lost
			place(e, victims[0].Index)
		case !ok:
		case slices.ContainsFunc(e.Offers, c.isReplaceable):
			c.entries = append(c.entries, e)
			place(e, len(c.entries)-1)
		default:
			c.overridesNothing(e)
		}
	}
	c.entries = slices.DeleteFunc(c.entries, replaced)
}

func (c *checker) isReplaceable(o *Offer) bool { return o.Key == signature.Key{Type: c.Replaceable} }

// victimsOf marks what e replaces. It reports false after a mistake.
func (c *checker) victimsOf(e *Entry, byKey map[signature.Key][]*Offer) (victims []*Entry, ok bool) {
	ok = true
	try := func(own *Offer) {
		byKey[own.Key] = slices.DeleteFunc(byKey[own.Key], func(o *Offer) bool { return replaced(o.Entry) })
		matches := likeliest(byKey[own.Key], e.Module)
		name, inFx := c.fxProvider(own.Key)
		switch {
		case inFx && (len(matches) != 1 || !matches[0].Entry.Private || !matches[0].visibleIn(e.Module)):
			c.mistake("%s overrides %s, which %s provides inside app.Fx\nuse fx.Replace there, or move that constructor to app.Provide", e, c.show(own.Key), name)
			ok = false
		case len(matches) > 1:
			c.mistake("%s overrides %s, but several components have that type:%s\nmake them differ with app.Named, or put the override in the module of the private one to replace", e, c.show(own.Key), registrations(matches))
			ok = false
		case len(matches) == 1 && !slices.Contains(victims, matches[0].Entry):
			victims = append(victims, matches[0].Entry)
		}
	}
	for _, own := range e.deciding() {
		try(own)
	}
	for _, own := range e.Offers {
		if len(victims) == 0 && ok && own.single() && own.incidental {
			try(own)
		}
	}
	for _, victim := range victims {
		victim.replacedBy = e
	}
	return victims, ok
}

// likeliest narrows the providers of a key to those that an override in module
// m is meant for: what a function there would get, or else any private one.
func likeliest(offers []*Offer, m *Module) []*Offer {
	if len(offers) < 2 {
		return offers
	}
	filed := map[scoped][]*Offer{}
	for _, o := range offers {
		filed[o.scoped()] = append(filed[o.scoped()], o)
	}
	if visible := nearest(filed, offers[0].Key, m); visible != nil {
		offers = visible
	}
	if stated := withoutIncidental(offers); len(stated) > 0 {
		return stated
	}
	return offers
}

func withoutIncidental(offers []*Offer) []*Offer {
	return slices.DeleteFunc(slices.Clone(offers), func(o *Offer) bool { return o.incidental })
}

// inherit gives an override the role of the components that it replaces. It
// keeps what describes its own constructor: Named, DependsOn and Unmanaged.
func (e *Entry) inherit(victims []*Entry) {
	e.home, e.Private, e.Default = victims[0].home, true, false
	lazy, stated := true, e.Supervised
	for _, old := range victims {
		if old.Supervised && !stated && !e.Unmanaged {
			e.Supervised = true
			e.supervisedLike = append(e.supervisedLike, old.Func.Outputs...)
		}
		e.As, e.Into = union(e.As, old.As), union(e.Into, old.Into)
		e.Order, e.Phase, e.CloseWithin = cmp.Or(e.Order, old.Order), cmp.Or(e.Phase, old.Phase), cmp.Or(e.CloseWithin, old.CloseWithin)
		e.First, e.UsesAll = e.First || old.First, e.UsesAll || old.UsesAll
		e.Private, lazy = e.Private && old.Private && old.home == e.home, lazy && old.Lazy
	}
	e.Lazy = (e.Lazy || lazy) && !e.First
	e.Supervised = slices.ContainsFunc(e.Func.Outputs, func(out signature.Output) bool {
		return e.Supervised && out.Type.Kind() == reflect.Interface || e.supervises(out.Type)
	})
}

// Supervises reports whether Supervised applies to the values that e returned.
func (e *Entry) Supervises(values []reflect.Value) bool {
	return e.Supervised && slices.ContainsFunc(values, func(v reflect.Value) bool {
		t := traits.TypeOf(v)
		return t != nil && e.supervises(t)
	})
}

// supervises keeps an inherited Supervised from a fake's ordinary Start. Only
// the original's own type is known to have a Start that blocks.
func (e *Entry) supervises(t reflect.Type) bool {
	return e.Supervised && (e.supervisedLike == nil || traits.HasRun(t) ||
		slices.ContainsFunc(e.supervisedLike, func(out signature.Output) bool { return out.Type == t }))
}

func union(a, b []reflect.Type) []reflect.Type {
	a = slices.Clip(a) // the option that it came from may be in other applications
	for _, t := range b {
		if !slices.Contains(a, t) {
			a = append(a, t)
		}
	}
	return a
}
