package wiring

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/ebb/ebb/internal/signature"
)

// String names the user's function and its place, as in
// `NewDB (db.go:12, module "storage")`.
func (e *Entry) String() string {
	if e.Kind == Collector {
		return typeName(e.Offers[0].Type)
	}
	name, place := e.Source()
	return name + e.within(place)
}

// Source returns the user's function and its place. Where there is no such
// function, it returns the option that registered the entry.
func (e *Entry) Source() (name, place string) {
	if e.Via != "" {
		return e.Via, e.Site.Place()
	}
	if name, place = e.Origin.Func(); name == "" {
		name = e.Option
	}
	if place == "" && e.Site != 0 {
		place = e.Site.Place()
	}
	return name, place
}

func (e *Entry) name() string {
	name, _ := e.Source()
	return name
}

// verb says how the entry came by its i-th need.
func (e *Entry) verb(i int) string {
	if i >= len(e.Func.Inputs) {
		return "has app.DependsOn for"
	}
	return "needs"
}

// Title names what the entry gives, or the function if it gives nothing.
func (e *Entry) Title() string {
	if !e.Kind.Provides() {
		return e.name()
	}
	first := e.Func.Outputs[0].Key
	if first.Name == "" && first.Group == "" {
		first.Name = e.Name
	}
	return showKey(first, typeName)
}

// Subject names the entry in the logs and errors of its steps, as in
// `*sql.DB from NewDB (db.go:12)`.
func (e *Entry) Subject() string {
	if e.Kind == Collector || !e.Kind.Provides() {
		return e.String()
	}
	return e.Title() + " from " + e.String()
}

// registration names the option that registered the entry.
func (e *Entry) registration() string { return e.Option + e.within(e.Site.Place()) }

func (e *Entry) within(place string) string {
	m := e.Module
	if m != nil && e.Via != "" && m.Name == e.bundle() {
		m = m.Parent // Via has said it
	}
	if m == nil {
		return " (" + place + ")"
	}
	return fmt.Sprintf(" (%s, module %q)", place, m.Path())
}

// mostListed bounds a list that may be repeated for each function that asks.
const mostListed = 8

// registrations lists both places of each offer, one to a line.
func registrations(offers []*Offer) string {
	var text strings.Builder
	for i, o := range offers {
		if i == mostListed {
			fmt.Fprintf(&text, "\n  and %d more", len(offers)-i)
			break
		}
		e := o.Entry
		if i > 0 && e == offers[i-1].Entry {
			continue
		}
		fmt.Fprintf(&text, "\n  %s", e)
		if _, place := e.Source(); e.Site != 0 && place != e.Site.Place() {
			fmt.Fprintf(&text, ", in %s at %s", e.Option, e.Site.Place())
		}
	}
	return text.String()
}

func (c *checker) show(key signature.Key) string { return showKey(key, c.showType) }

func showKey(key signature.Key, showType func(reflect.Type) string) string {
	switch {
	case key.Group == memberGroup:
		return showType(key.Type)
	case key.Group != "":
		return fmt.Sprintf("group %q of %s", key.Group, showType(key.Type))
	case key.Name != "":
		return fmt.Sprintf("%s named %q", showType(key.Type), key.Name)
	}
	return showType(key.Type)
}

// showType adds the import path if another type in the wiring reads the same.
func (c *checker) showType(t reflect.Type) string {
	if c.namesakes == nil {
		c.findNamesakes()
	}
	base := innermost(t)
	if !slices.ContainsFunc(c.namesakes[typeName(base)], func(other reflect.Type) bool { return other != base }) {
		return typeName(t)
	}
	if base.PkgPath() == "" || strings.Contains(base.Name(), "/") {
		return t.String() // which has the paths of type arguments
	}
	return strings.TrimSuffix(t.String(), base.String()) + fmt.Sprintf("%q.%s", base.PkgPath(), base.Name())
}

func (c *checker) findNamesakes() {
	c.namesakes = map[string][]reflect.Type{}
	seen := map[reflect.Type]bool{}
	note := func(t reflect.Type) {
		if t = innermost(t); !seen[t] {
			seen[t], c.namesakes[typeName(t)] = true, append(c.namesakes[typeName(t)], t)
		}
	}
	for _, e := range c.readable {
		for _, in := range e.Func.Inputs {
			note(in.Type)
		}
		for _, t := range e.DependsOn {
			note(t)
		}
		for _, o := range e.Offers {
			note(o.Type)
		}
	}
}

// innermost returns the type that t's spelling ends with.
func innermost(t reflect.Type) reflect.Type {
	t = named(t)
	if k := t.Kind(); t.Name() == "" && (k == reflect.Map || k == reflect.Chan || k == reflect.Array) {
		return innermost(t.Elem())
	}
	return t
}

// named strips pointers and slices from t, down to a type with a name.
func named(t reflect.Type) reflect.Type {
	for t.Name() == "" && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	return t
}

// typeName is t as it is written in code. reflect spells out the import path
// of each type argument.
func typeName(t reflect.Type) string {
	name := strings.ReplaceAll(t.String(), "interface {}", "any")
	if strings.Contains(name, "/") {
		return importPath.ReplaceAllString(name, "")
	}
	return name
}

var importPath = regexp.MustCompile(`[\w.~-]+/`)
