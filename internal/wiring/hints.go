package wiring

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ebb/ebb/internal/signature"
)

// mostHints keeps a widely implemented interface from filling the screen.
const mostHints = 3

func (c *checker) missing(e *Entry, key signature.Key) {
	if rivals := c.ambiguous[key]; len(rivals) > 1 {
		c.mistake("%s needs %s, but several components have that type:%s\ngive the one that it needs a name with app.Named",
			e, c.show(key), registrations(rivals))
		return
	}
	c.mistake("%s needs %s, which nothing provides%s", e, c.show(key), c.hints(key, e))
}

// hints returns the likely fixes for a key that asker cannot get, each on a
// line of its own.
func (c *checker) hints(key signature.Key, asker *Entry) string {
	if key.Type == reflect.TypeFor[context.Context]() {
		return "\nebb passes a context only as the first parameter"
	}
	var hints []string
	for _, like := range []reflect.Type{pointee(key.Type), reflect.PointerTo(key.Type)} {
		if like != nil && c.Builtin(like) {
			hints = append(hints, fmt.Sprintf("ebb provides %s: take that", c.showType(like)))
		}
	}
	for old, by := range c.replaced {
		if old != by && slices.ContainsFunc(old.Offers, func(o *Offer) bool { return o.Key == key }) {
			hints = append(hints, fmt.Sprintf("%s would, but %s has replaced it", old, by))
		}
	}
	slices.Sort(hints)

	// A near miss makes a mere implementation of the interface beside the point.
	for _, hint := range []func(signature.Key, *Offer) string{c.nearMiss, c.relative} {
		if len(hints) > 0 {
			break
		}
		var last *Entry
		for _, o := range c.offers(func(o *Offer) bool { return o.Entry != asker && o.Entry.Kind != Collector }) {
			if text := hint(key, o); text != "" && o.Entry != last {
				hints, last = append(hints, text), o.Entry
			}
		}
	}
	if len(hints) > mostHints {
		hints = append(hints[:mostHints], fmt.Sprintf("and %d more like these", len(hints)-mostHints))
	}
	return strings.Join(append([]string{""}, hints...), "\n")
}

func (c *checker) nearMiss(want signature.Key, o *Offer) string {
	e, have := o.Entry, c.show(o.Key)
	switch {
	case o.Group == memberGroup && (want.Type == o.Type.Elem() || want.Type == reflect.SliceOf(o.Type.Elem())):
		return fmt.Sprintf("%s is registered with app.Into: take %s", e, have)
	case o.Group == memberGroup:
		return ""
	case o.Group != "" && (want.Type == o.Type || want.Type == reflect.SliceOf(o.Type)):
		return fmt.Sprintf("%s adds to %s: take a slice in an fx.In struct, tagged `group:%q`", e, have, o.Group)
	case o.Group != "":
		return ""
	case o.Key == want && e.Private:
		return fmt.Sprintf("%s provides it, but only inside its module: remove app.Private(), or move the function that needs it there", e)
	case o.Type == want.Type && o.Name != "":
		return fmt.Sprintf("%s provides %s: take it in an fx.In struct, tagged `name:%q`", e, have, o.Name)
	case o.Type == want.Type:
		return fmt.Sprintf("%s provides it with no name: drop the name, or register it with app.Named(%q)", e, want.Name)
	case o.Type == pointee(want.Type):
		return fmt.Sprintf("%s provides %s, not a pointer to it: make the two agree", e, have)
	case want.Type == pointee(o.Type):
		return fmt.Sprintf("%s provides the pointer %s: take that", e, have)
	case named(o.Type).Name() == named(want.Type).Name() && named(o.Type).PkgPath() != named(want.Type).PkgPath():
		return fmt.Sprintf("%s provides %s, from another package: check the imports", e, have)
	}
	return ""
}

func (c *checker) relative(want signature.Key, o *Offer) string {
	e, have := o.Entry, c.showType(o.Type)
	switch {
	case o.Group != "":
		return ""
	case implements(o.Type, want.Type):
		return fmt.Sprintf("%s provides %s, which implements it: register that with app.As[%s]()", e, have, typeName(want.Type))
	case implements(reflect.PointerTo(o.Type), want.Type):
		return fmt.Sprintf("%s provides %s, whose pointer implements it: return a pointer, and register it with app.As[%s]()", e, have, typeName(want.Type))
	case implements(want.Type, o.Type):
		return fmt.Sprintf("%s provides the interface %s: take that, or return the concrete type and add app.As[%s]()", e, have, typeName(o.Type))
	}
	return ""
}

// overrideHints is for an override that returns a type of its own, as a fake
// does, instead of the type that it is meant to replace.
func (c *checker) overrideHints(key signature.Key) string {
	var text strings.Builder
	for _, o := range c.offers(func(o *Offer) bool {
		return o.single() && (o.Type == key.Type || o.Type == pointee(key.Type) || key.Type == pointee(o.Type) || implements(key.Type, o.Type))
	}) {
		fmt.Fprintf(&text, "\n%s provides %s: to replace that, return exactly that", o.Entry, c.show(o.Key))
	}
	return text.String()
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Pointer {
		return nil
	}
	return t.Elem()
}

// implements leaves out the empty interface, which would match everything.
func implements(t, iface reflect.Type) bool {
	return iface.Kind() == reflect.Interface && iface.NumMethod() > 0 && t.Implements(iface)
}
