package wiring

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/ebb/ebb/internal/signature"
)

const (
	// mostHints keeps a widely implemented interface from filling the screen.
	mostHints = 3
	// mostSearches keeps the check linear: each search for hints reads every
	// offer, and nobody reads this far.
	mostSearches = 50
)

// missing reports a key that e cannot get. The verb says what e wants with it.
func (c *checker) missing(e *Entry, verb string, key signature.Key) {
	if rivals := nearest(c.ambiguous, key, e.Module); len(rivals) > 1 {
		fix := "give one of them a name with app.Named, and ask for that name"
		if e.Via != "" {
			fix = "give all but one of them a name with app.Named"
		}
		c.mistake("%s %s %s, but several components have that type:%s\n%s", e, verb, c.show(key), registrations(rivals), fix)
	} else if !c.excused[key.Type] {
		c.mistake("%s %s %s, which nothing provides%s", e, verb, c.show(key), lines(c.hints(key, e)))
	}
}

func lines(hints []string) string {
	if len(hints) > mostHints {
		hints = append(hints[:mostHints], "and more like these")
	}
	return strings.Join(append([]string{""}, hints...), "\n")
}

// search returns the hints about entries other than asker, at most one each.
func search(entries []*Entry, asker *Entry, hint func(*Offer) string) (hints []string) {
	for _, e := range entries {
		if len(hints) > mostHints {
			break
		}
		if e == asker || e.Kind == Decorator || e.Kind == Collector {
			continue
		}
		for _, o := range e.Offers {
			if text := hint(o); text != "" {
				hints = append(hints, text)
				break
			}
		}
	}
	return hints
}

// hints returns the likely fixes for a key that asker cannot get.
func (c *checker) hints(key signature.Key, asker *Entry) []string {
	if key == (signature.Key{Type: reflect.TypeFor[context.Context]()}) {
		return []string{"ebb passes a context only as the first parameter"}
	}
	for _, like := range []reflect.Type{key.Type, pointee(key.Type), reflect.PointerTo(key.Type)} {
		if like == nil {
			continue
		}
		if c.Builtin(like) {
			return []string{fmt.Sprintf("ebb provides %s: %s", c.showType(like), asker.take())}
		}
		if name, ok := c.fxProvider(signature.Key{Type: like}); ok {
			return []string{fmt.Sprintf("%s provides %s inside app.Fx: %s", name, c.showType(like), asker.take())}
		}
	}
	if c.searches++; c.searches > mostSearches {
		return nil
	}

	if hints := search(c.readable, asker, func(o *Offer) string { return outOfReach(key, o, asker.Module) }); hints != nil {
		return hints
	}
	among := func(hint func(signature.Key, *Offer, *Entry) string) []string {
		return search(c.entries, asker, func(o *Offer) string {
			if !o.visibleIn(asker.Module) {
				return ""
			}
			return hint(key, o, asker)
		})
	}
	// A near miss makes a mere implementation of the interface beside the point.
	if hints := among(c.nearMiss); hints != nil {
		return hints
	}
	return append(moduleToAdd(key.Type), among(c.relative)...)
}

// outOfReach is for an offer of the very key that module m lacks.
func outOfReach(want signature.Key, o *Offer, m *Module) string {
	switch e := o.Entry; {
	case o.Key != want:
	case e.replacedBy == e:
		return fmt.Sprintf("%s would, but it is app.Default() and has given way to a provider inside app.Fx", e)
	case e.replacedBy != nil && e.replacedBy.Override:
		return fmt.Sprintf("%s would, but %s overrides it: take what the override returns, or provide this type as well", e, e.replacedBy)
	case e.replacedBy != nil:
		return fmt.Sprintf("%s would, but it is app.Default() and has given way to %s", e, e.replacedBy)
	case !o.visibleIn(m):
		return fmt.Sprintf("%s provides it, but only inside its module: remove app.Private(), or move the function that needs it there", e)
	}
	return ""
}

func (c *checker) nearMiss(want signature.Key, o *Offer, asker *Entry) string {
	e := o.Entry
	switch member := memberType(o.Key); {
	case o.Group != "" && want.Type != member && (want.Type.Kind() != reflect.Slice || want.Type.Elem() != member):
	case o.Group == memberGroup:
		return fmt.Sprintf("%s is registered with app.Into: take %s", e, c.show(o.Key))
	case o.Group != "":
		return fmt.Sprintf("%s adds to %s: take a slice in an fx.In struct, tagged `group:%q`", e, c.show(o.Key), o.Group)
	case !o.available():
	case o.Type == want.Type && o.Name != "":
		return fmt.Sprintf("%s provides %s: take it in an fx.In struct, tagged `name:%q`", e, c.show(o.Key), o.Name)
	case o.Type == want.Type && e.Via != "":
		return fmt.Sprintf("%s provides it with no name: drop the name", e)
	case o.Type == want.Type:
		return fmt.Sprintf("%s provides it with no name: drop the name, or %s", e, e.howTo(
			fmt.Sprintf("app.Named(%q)", want.Name), fmt.Sprintf("fx.ResultTags(`name:%q`)", want.Name)))
	case o.Type == pointee(want.Type) && o.Type.Kind() == reflect.Interface:
		return fmt.Sprintf("%s provides the interface %s: %s, without the *", e, c.show(o.Key), asker.take())
	case o.Type == pointee(want.Type) && e.Via != "":
		return fmt.Sprintf("%s provides %s, not a pointer to it: %s", e, c.show(o.Key), asker.take())
	case o.Type == pointee(want.Type):
		return fmt.Sprintf("%s provides %s, not a pointer to it: %s, or provide a pointer", e, c.show(o.Key), asker.take())
	case want.Type == pointee(o.Type):
		return fmt.Sprintf("%s provides the pointer %s: %s", e, c.show(o.Key), asker.take())
	case e.Kind == Supply && o.Type.Kind() == reflect.Func && slices.Contains(slices.Collect(o.Type.Outs()), want.Type):
		return fmt.Sprintf("%s supplies a function that returns it: register a constructor with app.Provide", e)
	case namesakes(named(o.Type), named(want.Type)):
		return fmt.Sprintf("%s provides %s, from another package: check the imports", e, c.show(o.Key))
	}
	return ""
}

// available is false for a concrete type that has given way to another's.
func (o *Offer) available() bool { return !o.incidental || o.Slot.Type != nil }

func namesakes(a, b reflect.Type) bool {
	return a.Name() == b.Name() && a.PkgPath() != b.PkgPath() && a.PkgPath() != "" && b.PkgPath() != ""
}

func (c *checker) relative(want signature.Key, o *Offer, asker *Entry) string {
	e := o.Entry
	switch {
	case o.Group != "" || o.Name != want.Name || o.Type != o.declared():
	case e.Via != "" && strings.IndexFunc(named(o.Type).Name(), unicode.IsUpper) != 0: // the user cannot name it
	case implements(o.Type, want.Type) && e.Via != "":
		return fmt.Sprintf("%s provides %s, which implements it: provide a func(%[2]s) %s that returns its argument", e, c.showType(o.Type), c.showType(want.Type))
	case implements(o.Type, want.Type):
		return fmt.Sprintf("%s provides %s, which implements it: %s", e, c.showType(o.Type), e.howToProvideAs(want.Type))
	case e.Via == "" && o.Type.Kind() != reflect.Pointer && want.Type.Kind() == reflect.Interface && implements(reflect.PointerTo(o.Type), want.Type):
		return fmt.Sprintf("%s provides %s, whose pointer implements it: provide a pointer, and %s", e, c.showType(o.Type), e.howToProvideAs(want.Type))
	case implements(want.Type, o.Type):
		return fmt.Sprintf("%s provides the interface %s: %s instead", e, c.showType(o.Type), asker.take())
	}
	return ""
}

func (e *Entry) howToProvideAs(iface reflect.Type) string {
	return e.howTo(fmt.Sprintf("app.As[%s]()", typeName(iface)), fmt.Sprintf("fx.As(new(%s))", typeName(iface)))
}

// howTo says how to add an option to e. A supplied value takes only annotations.
func (e *Entry) howTo(option, annotation string) string {
	switch {
	case e.Kind == Supply:
		return fmt.Sprintf("supply fx.Annotate(value, %s)", annotation)
	case e.Option == "app.Component":
		return "add " + option
	case e.Override:
		return fmt.Sprintf("write app.Override(app.Component(..., %s))", option)
	}
	return fmt.Sprintf("register it as app.Component(..., %s)", option)
}

// overridesNothing is mostly for an override that returns a type of its own, as
// a fake does, instead of the type that it is meant to replace.
func (c *checker) overridesNothing(e *Entry) {
	deciding := e.deciding()
	if len(deciding) == 0 {
		c.mistake("%s is an override, but only adds to a collection\nreturn the type of the member to replace, or change the collection with app.Decorate", e)
		return
	}
	key := deciding[0].Key
	var hints []string
	if c.searches++; c.searches <= mostSearches {
		hints = search(c.entries, e, func(o *Offer) string {
			switch {
			case replaced(o.Entry):
			case o.Group != "" && memberType(o.Key) == key.Type:
				return fmt.Sprintf("%s adds to %s: return that member's own type, or change the collection with app.Decorate", o.Entry, c.show(o.Key))
			case o.Group == "" && o.Name == key.Name && o.Type != key.Type && implements(key.Type, o.Type):
				return fmt.Sprintf("%s provides %s: to replace it, return that interface, or %s", o.Entry, c.show(o.Key), e.howToProvideAs(o.Type))
			case o.Group == "" && (named(o.Type) == named(key.Type) || implements(o.Type, key.Type)):
				return fmt.Sprintf("%s provides %s: to replace it, the override must provide exactly that", o.Entry, c.show(o.Key))
			}
			return ""
		})
	}
	if !c.excused[key.Type] {
		c.mistake("%s overrides %s, which nothing provides%s", e, c.show(key), lines(hints))
	}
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
