package wiring

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// single reports whether only one provider may give the offer's key.
func (o *Offer) single() bool { return o.Group == "" && o.Entry.Kind != Decorator }

func (o *Offer) scoped() scoped {
	if o.Entry.Private && o.Group == "" {
		return scoped{Key: o.Key, module: o.Entry.home, private: true}
	}
	return scoped{Key: o.Key}
}

func (c *checker) drop() {
	c.entries = slices.DeleteFunc(c.entries, func(e *Entry) bool { return c.replaced[e] != nil })
}

func (c *checker) fxProvider(key signature.Key) (name string, ok bool) {
	if c.Fx == nil {
		return "", false
	}
	return c.Fx.Provider(key)
}

// dropDefaults leaves out each Default whose type something else provides.
func (c *checker) dropDefaults() {
	if !slices.ContainsFunc(c.entries, func(e *Entry) bool { return e.Default }) {
		return
	}
	others := map[scoped]*Entry{}
	for _, o := range c.offers(func(o *Offer) bool { return o.single() && !o.Entry.Default && !o.Entry.Override }) {
		others[o.scoped()] = o.Entry
	}
	for _, o := range c.offers(func(o *Offer) bool { return o.single() && o.Entry.Default && !o.incidental }) {
		if other := cmp.Or(others[o.scoped()], others[scoped{Key: o.Key}]); other != nil {
			c.replaced[o.Entry] = other
		} else if _, ok := c.fxProvider(o.Key); ok {
			c.replaced[o.Entry] = o.Entry
		}
	}
	c.drop()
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
	for _, e := range overrides {
		victims := c.victimsOf(e)
		if len(victims) == 0 {
			continue
		}
		for _, victim := range victims {
			c.replaced[victim] = e
		}
		e.inherit(victims[0])
		c.listOffers(e) // an inherited option that does not fit is simply lost
		c.entries[slices.Index(c.entries, victims[0])] = e
		c.drop()
	}
}

func (c *checker) victimsOf(e *Entry) (victims []*Entry) {
	mistakes := len(c.mistakes)
	for _, own := range e.Offers {
		if !own.single() {
			continue
		}
		matches := c.offers(func(o *Offer) bool { return o.Key == own.Key })
		if public := slices.DeleteFunc(slices.Clone(matches), func(o *Offer) bool { return o.Entry.Private || o.incidental }); len(public) > 0 {
			matches = public
		}
		if name, ok := c.fxProvider(own.Key); ok {
			c.mistake("%s overrides %s, which %s provides inside app.Fx\nuse fx.Replace there, or move that constructor to app.Provide", e, c.show(own.Key), name)
		} else if len(matches) > 1 {
			c.mistake("%s overrides %s, but several components have that type:%s", e, c.show(own.Key), registrations(matches))
		} else if len(matches) == 1 && !slices.Contains(victims, matches[0].Entry) {
			victims = append(victims, matches[0].Entry)
		}
	}
	if len(victims) == 0 && len(c.mistakes) == mistakes {
		key := e.Offers[0].Key
		if key.Type == c.Replaceable {
			c.entries = append(c.entries, e)
			return nil
		}
		c.mistake("%s overrides %s, which nothing provides%s", e, c.show(key), c.overrideHints(key))
	}
	return victims
}

// inherit gives an override the role of the component that it replaces.
func (e *Entry) inherit(old *Entry) {
	own := e.Settings
	e.home, e.Settings = old.home, old.Settings
	e.As = append(slices.Clip(own.As), old.As...)
	e.Into = append(slices.Clip(own.Into), slices.DeleteFunc(slices.Clone(old.Into), func(t reflect.Type) bool {
		return slices.Contains(own.Into, t)
	})...)
	e.Name, e.DependsOn, e.Default = own.Name, own.DependsOn, false
	e.Unmanaged = own.Unmanaged
	e.Supervised = own.Supervised || old.Supervised
	if own.Phase != nil {
		e.Phase = own.Phase
	}
	if own.CloseWithin > 0 {
		e.CloseWithin = own.CloseWithin
	}
}
