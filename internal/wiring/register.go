package wiring

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// register files every offer under its key, and gives it a slot.
func (c *checker) register() {
	for _, o := range c.offers(func(*Offer) bool { return true }) {
		if o.Group == memberGroup {
			c.members[o.Type] = append(c.members[o.Type], o)
		} else {
			c.providers[o.scoped()] = append(c.providers[o.scoped()], o)
		}
	}
	for _, e := range c.entries {
		for _, o := range e.Offers {
			switch {
			case e.Kind == Decorator:
			case o.Group == memberGroup:
				o.Slot = c.hiddenSlot(o.Type.Elem())
			case o.Group != "":
				o.Slot = o.Key
			default:
				c.settle(o)
			}
		}
	}
	for _, e := range c.entries { // collections append to it, and are not visited
		for _, o := range e.Offers {
			if o.Group == memberGroup {
				c.collect(o.Type)
			}
		}
	}
	for _, e := range c.entries {
		if e.Kind == Decorator {
			c.registerDecorator(e)
		}
	}
}

// settle leaves one provider for o's key. The others keep no slot.
func (c *checker) settle(o *Offer) {
	where := o.scoped()
	rivals := c.providers[where]
	if len(rivals) == 0 || rivals[0] != o || o.Slot.Type != nil {
		return
	}
	// A stated clash with fx is left for fx to report: it knows the types, and
	// only their names are known here.
	if _, inFx := c.fxProvider(o.Key); len(rivals) > 1 || inFx && !where.private {
		stated := slices.DeleteFunc(slices.Clone(rivals), func(r *Offer) bool { return r.incidental })
		if len(stated) == 0 {
			c.ambiguous[o.Key] = rivals
			delete(c.providers, where)
			return
		}
		if len(stated) > 1 {
			c.mistake("%s is provided more than once:%s\n%s", c.show(o.Key), registrations(stated), duplicateHint(stated))
		}
		o = stated[0]
		c.providers[where] = stated[:1]
	}
	if o.Slot = o.Key; where.private {
		o.Slot = c.hiddenSlot(o.Type)
	}
}

func duplicateHint(rivals []*Offer) string {
	switch a, b := rivals[0].Entry, rivals[1].Entry; {
	case a.Default && b.Default:
		return "both are app.Default(); provide the one that you want"
	case a.Origin == b.Origin && a.Origin != 0 && a.Site != b.Site:
		return "remove one, or share one app.Module value, which counts once however often it is included"
	}
	return "keep one, tell them apart with app.Named, collect them with app.Into, or replace one with app.Override"
}

// collect adds the provider of an app.All, unless it has one.
func (c *checker) collect(all reflect.Type) {
	key := signature.Key{Type: all}
	if c.providers[scoped{Key: key}] != nil {
		return
	}
	e := &Entry{Kind: Collector, Func: &signature.Func{
		Outputs: []signature.Output{{Key: key}},
		Call: func(members []reflect.Value) (signature.Results, error) {
			list := reflect.Append(reflect.MakeSlice(all, 0, len(members)), members...)
			return signature.Results{Values: []reflect.Value{list}}, nil
		},
	}}
	byOrder := func(a, b *Offer) int { return cmp.Compare(a.Entry.Order, b.Entry.Order) }
	for _, member := range slices.SortedStableFunc(slices.Values(c.members[all]), byOrder) {
		in := signature.Input{Key: signature.Key{Type: all.Elem()}}
		e.Func.Inputs = append(e.Func.Inputs, in)
		e.Needs = append(e.Needs, Need{Input: in, From: []*Offer{member}, Slot: member.Slot})
	}
	e.Offers = []*Offer{{Output: e.Func.Outputs[0], Entry: e, Slot: key}}
	c.providers[scoped{Key: key}] = e.Offers
	c.entries = append(c.entries, e)
}

// registerDecorator makes a decorator in a module the provider of a hidden
// slot. One at the root stays a decorator to dig, so fx options see its work.
func (c *checker) registerDecorator(e *Entry) {
	for _, o := range e.Offers {
		where := scoped{Key: o.Key, module: e.Module}
		if other := c.decorators[where]; other != nil {
			c.mistake("%s is decorated twice in one module:%s\njoin them in one function", c.show(o.Key), registrations([]*Offer{other, o}))
			continue
		}
		c.decorators[where] = o
		if c.IsAll(o.Type) {
			c.collect(o.Type)
		}
		originals := c.provided(o.Key, e.Module)
		takesIt := slices.ContainsFunc(e.Func.Inputs, func(in signature.Input) bool { return in.Key == o.Key })
		if originals == nil && !takesIt && o.Group == "" && o.Type != c.Replaceable && !c.mayBeInFx(o.Key) {
			c.mistake("%s decorates %s, which nothing provides%s", e, c.show(o.Key), c.hints(o.Key, e))
		}
		switch {
		case e.Module != nil && o.Group != "":
			o.Slot = c.hiddenSlot(reflect.SliceOf(o.Type))
		case e.Module != nil:
			o.Slot = c.hiddenSlot(o.Type)
		case originals == nil:
			o.Slot = o.Key
		default:
			o.Slot = originals[0].Slot
			for _, original := range originals {
				original.Decorated = true
			}
		}
	}
}
