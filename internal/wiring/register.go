package wiring

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// register files every offer under its key, and gives it a slot.
func (c *checker) register() {
	for _, e := range c.entries {
		for i, o := range e.Offers {
			switch where := o.scoped(); {
			case e.Kind == Decorator:
			case o.Group == memberGroup:
				c.members[o.Type] = append(c.members[o.Type], o)
			case c.providers[where] == nil:
				c.providers[where] = e.Offers[i : i+1 : i+1]
			default:
				c.providers[where] = append(c.providers[where], o)
			}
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
	c.collectForFx()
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
	inFx, clashes := c.fxProvider(o.Key)
	if clashes = clashes && !where.private; clashes || len(rivals) > 1 {
		stated := withoutIncidental(rivals)
		if len(stated) == 0 {
			c.ambiguous[where] = rivals
			delete(c.providers, where)
			return
		}
		if clashes {
			fix := "keep one, tell them apart with app.Named, or add app.Default() to give way to fx's"
			if stated[0].Entry.Via != "" {
				fix = "keep one, or give fx's a name"
			}
			c.mistake("%s is provided more than once:%s\n  %s, inside app.Fx\n%s", c.show(o.Key), registrations(stated), inFx, fix)
			delete(c.providers, where) // or fx would say it again
			return
		}
		if len(stated) > 1 && includedTwice(stated) {
			c.mistakeOnce("the %s module is included more than once:%s\nkeep one", o.Entry.bundle(), registrations(stated))
		} else if len(stated) > 1 {
			c.mistake("%s is provided more than once:%s\n%s", c.show(o.Key), registrations(stated), duplicateHint(stated))
		}
		o = stated[0]
		c.providers[where] = stated[:1]
	}
	if o.Slot = o.Key; where.private {
		o.Slot = c.hiddenSlot(o.Type)
	}
	if members := c.members[o.Type]; members != nil && where == (scoped{Key: signature.Key{Type: o.Type}}) {
		c.mistake("%s provides %s, which would leave out those registered with app.Into:%s\nuse app.Into for each of its members too, or change the list with app.Decorate",
			o.Entry, c.show(o.Key), registrations(members))
	}
}

func duplicateHint(rivals []*Offer) string {
	switch a, b := rivals[0].Entry, rivals[1].Entry; {
	case a == b:
		return "return them in an fx.Out struct, each with a `name:\"...\"` tag"
	case a.Via != "" || b.Via != "":
		return "keep one, give yours a name with app.Named, or replace the module's with app.Override"
	case a.Default && b.Default:
		return "remove app.Default() from the one that you want, or provide the type yourself"
	case a.Origin == b.Origin && a.Origin != 0 && a.Module != b.Module && a.Site == b.Site:
		return "if one module is included twice, keep its app.Module value in a variable, which counts once;\n" +
			"if two are wanted, tell them apart with app.Named or app.Private"
	case a.Origin == b.Origin && a.Origin != 0 && a.Site != b.Site:
		return "remove one, or move it to an app.Module value, which counts once however often it is included"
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

// collectForFx provides each app.All that an fx option takes, even an empty one.
func (c *checker) collectForFx() {
	if c.Fx == nil {
		return
	}
	for key := range c.Fx.Inputs {
		if key == (signature.Key{Type: key.Type}) && c.IsAll(key.Type) && !c.mayBeInFx(key) {
			c.collect(key.Type)
			c.allsInFx = append(c.allsInFx, key.Type)
		}
	}
}

// registerDecorator makes a decorator in a module the provider of a hidden
// slot. One at the root stays a decorator to dig, so fx options see its work.
func (c *checker) registerDecorator(e *Entry) {
	for _, o := range e.Offers {
		where := scoped{Key: o.Key, module: e.Module}
		if other := c.decorators[where]; other != nil {
			c.mistake("%s is decorated twice in one module:%s\njoin them in one function, or move one to a submodule", c.show(o.Key), registrations([]*Offer{other, o}))
			continue
		}
		c.decorators[where] = o
		if c.IsAll(o.Type) && o.Key == (signature.Key{Type: o.Type}) {
			c.collect(o.Type)
		}
		originals := c.provided(o.Key, e.Module)
		// If it needs the original, that is reported with its other inputs.
		needsIt := slices.ContainsFunc(e.Func.Inputs, func(in signature.Input) bool { return in.Key == o.Key && !in.Optional })
		if originals == nil && !needsIt && o.Group == "" && !c.isReplaceable(o) && !c.mayBeInFx(o.Key) {
			c.missing(e, "decorates", o.Key)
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
