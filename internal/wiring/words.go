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
	if name, place = e.Origin.Func(); name == "" {
		name = e.Option
	}
	if place == "" && e.Site != 0 {
		place = e.Site.Place()
	}
	return name, place
}

// Title names what the entry gives, or the function if it gives nothing.
func (e *Entry) Title() string {
	if !e.Kind.Provides() {
		name, _ := e.Source()
		return name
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
	if e.Module == nil {
		return " (" + place + ")"
	}
	return fmt.Sprintf(" (%s, module %q)", place, e.Module.Path())
}

// registrations lists both places of each offer, one to a line.
func registrations(offers []*Offer) string {
	var text strings.Builder
	for _, o := range offers {
		e := o.Entry
		fmt.Fprintf(&text, "\n  by %s", e)
		if e.Origin != 0 && e.Site != 0 {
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
		c.namesakes = map[string][]reflect.Type{}
		note := func(t reflect.Type) {
			if t = named(t); !slices.Contains(c.namesakes[t.String()], t) {
				c.namesakes[t.String()] = append(c.namesakes[t.String()], t)
			}
		}
		for _, e := range c.entries {
			for _, in := range e.Func.Inputs {
				note(in.Type)
			}
			for _, o := range e.Offers {
				note(o.Type)
			}
		}
	}
	base := named(t)
	if !slices.ContainsFunc(c.namesakes[base.String()], func(other reflect.Type) bool { return other != base }) {
		return typeName(t)
	}
	return strings.Replace(t.String(), base.String(), fmt.Sprintf("%q.%s", base.PkgPath(), base.Name()), 1)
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
	name := t.String()
	if strings.Contains(name, "/") {
		return importPath.ReplaceAllString(name, "")
	}
	return name
}

var importPath = regexp.MustCompile(`[\w.~-]+/`)
