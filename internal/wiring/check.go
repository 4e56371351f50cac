package wiring

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ebb/ebb/internal/signature"
)

// Container is what the check needs to know about its surroundings.
type Container struct {
	// Builtin reports whether ebb gives values of this type.
	Builtin func(reflect.Type) bool
	// Replaceable is the one built-in type that users may provide or decorate.
	Replaceable reflect.Type
	// IsAll reports whether a type is an app.All.
	IsAll func(reflect.Type) bool
	// Fx is nil if the application has no fx options.
	Fx FxProviders
}

// FxProviders tells what an application's fx options provide.
type FxProviders interface {
	// Provider names a function among them that gives key.
	Provider(key signature.Key) (name string, ok bool)
	// Complete is false if an error of fx's cut the list short.
	Complete() bool
}

// Plan is the checked wiring. Even with mistakes it is fit to show to dig:
// whatever was wrong has been left out.
type Plan struct {
	// Entries are in order of registration, with collections last.
	Entries  []*Entry
	Mistakes Mistakes

	checker *checker
}

// Mistakes is an error that lists everything wrong with the wiring.
type Mistakes []error

func (m Mistakes) Error() string {
	var text strings.Builder
	if len(m) == 1 {
		text.WriteString("1 wiring mistake:")
	} else {
		fmt.Fprintf(&text, "%d wiring mistakes:", len(m))
	}
	for _, mistake := range m {
		text.WriteString("\n  - " + strings.ReplaceAll(mistake.Error(), "\n", "\n    "))
	}
	return text.String()
}

func (m Mistakes) Unwrap() []error { return m }

// scoped is a key as seen in one module. Public keys have no module and are
// not private.
type scoped struct {
	signature.Key
	module  *Module
	private bool
}

type checker struct {
	Container
	entries    []*Entry
	mistakes   Mistakes
	providers  map[scoped][]*Offer // one, except in a group
	decorators map[scoped]*Offer
	members    map[reflect.Type][]*Offer // by app.All type
	ambiguous  map[signature.Key][]*Offer
	replaced   map[*Entry]*Entry // by an override, or by the provider that beat a default
	namesakes  map[string][]reflect.Type
	slots      int
}

// Check reads and connects the entries. It runs none of them.
func Check(entries []*Entry, container Container) *Plan {
	c := &checker{
		Container:  container,
		providers:  make(map[scoped][]*Offer, len(entries)),
		decorators: map[scoped]*Offer{},
		members:    map[reflect.Type][]*Offer{},
		ambiguous:  map[signature.Key][]*Offer{},
		replaced:   map[*Entry]*Entry{},
	}
	c.entries = slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !c.read(e) })
	c.dropDefaults()
	c.applyOverrides()
	c.register()
	c.bind()
	c.checkGroups()
	c.checkCycles()
	c.markEager()
	return &Plan{Entries: c.entries, Mistakes: c.mistakes, checker: c}
}

// Lookup returns the offer that a function outside any module would get for a
// type. Failing that, it returns the type's only private provider, if any.
func (p *Plan) Lookup(t reflect.Type) *Offer {
	key := signature.Key{Type: t}
	if offers, _ := p.checker.visible(key, nil, nil); len(offers) > 0 {
		return offers[0]
	}
	if hidden := p.checker.offers(func(o *Offer) bool { return o.Key == key && o.Entry.Private }); len(hidden) == 1 {
		return hidden[0]
	}
	return nil
}

func (c *checker) mistake(format string, args ...any) {
	c.mistakes = append(c.mistakes, fmt.Errorf(format, args...))
}

// offers returns the providers' offers that match, in order of registration.
func (c *checker) offers(match func(*Offer) bool) (matches []*Offer) {
	for _, e := range c.entries {
		for _, o := range e.Offers {
			if e.Kind != Decorator && match(o) {
				matches = append(matches, o)
			}
		}
	}
	return matches
}

// hiddenSlot returns a key for t that no user's function asks for.
func (c *checker) hiddenSlot(t reflect.Type) signature.Key {
	c.slots++
	return signature.Key{Type: t, Name: fmt.Sprint("ebb#", c.slots)}
}

func (c *checker) markEager() {
	for _, e := range c.entries {
		e.Eager = e.Kind == Supply || e.Kind == Constructor && !e.Lazy
	}
	for _, e := range c.entries {
		if e.Kind != Decorator {
			continue
		}
		e.Eager = slices.ContainsFunc(e.Offers, func(o *Offer) bool {
			originals := c.provided(o.Key, e.Module)
			return len(originals) > 0 && originals[0].Entry.Eager
		})
	}
}
