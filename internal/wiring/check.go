package wiring

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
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

// FxProviders tells what an application's fx options provide and take.
type FxProviders interface {
	// Provider names a function among them that gives key.
	Provider(key signature.Key) (name string, ok bool)
	// Inputs yields what the functions among them take, perhaps repeatedly.
	Inputs(yield func(signature.Key) bool)
	// Complete is false if a provider among them could not be read.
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

// nearest returns what is filed under key in the closest scope that module m
// can see.
func nearest(filed map[scoped][]*Offer, key signature.Key, m *Module) []*Offer {
	for ; ; m = m.Parent {
		if offers := filed[scoped{Key: key, module: m, private: true}]; offers != nil {
			return offers
		}
		if m == nil {
			return filed[scoped{Key: key}]
		}
	}
}

type checker struct {
	Container
	readable   []*Entry // with those that have been replaced
	entries    []*Entry
	mistakes   Mistakes
	providers  map[scoped][]*Offer // one, except in a group
	decorators map[scoped]*Offer
	members    map[reflect.Type][]*Offer // by app.All type
	ambiguous  map[scoped][]*Offer
	allsInFx   []reflect.Type // the app.All types that fx options take
	slots      int

	// Only for wording mistakes.
	excused   map[reflect.Type]bool // missing because of a mistake that has been reported
	said      map[string]bool
	called    signature.Origin // the site of the last constructor that was a value
	namesakes map[string][]reflect.Type
	searches  int
}

// Check reads and connects the entries. It runs none of them.
func Check(entries []*Entry, container Container) *Plan {
	c := &checker{
		Container:  container,
		providers:  make(map[scoped][]*Offer, len(entries)),
		decorators: map[scoped]*Offer{},
		members:    map[reflect.Type][]*Offer{},
		ambiguous:  map[scoped][]*Offer{},
		said:       map[string]bool{},
		excused:    map[reflect.Type]bool{},
	}
	c.readable = slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !c.read(e) })
	c.entries = slices.Clone(c.readable)
	c.dropDefaults()
	c.applyOverrides()
	c.register()
	c.bind()
	c.checkGroups()
	c.checkCleanups()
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

func (c *checker) fxProvider(key signature.Key) (name string, ok bool) {
	if c.Fx == nil {
		return "", false
	}
	return c.Fx.Provider(key)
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
	return signature.Key{Type: t, Name: "ebb#" + strconv.Itoa(c.slots)}
}

func (c *checker) markEager() {
	for _, e := range c.entries {
		e.Eager = e.Kind == Supply || e.Kind == Constructor && !e.Lazy
	}
	for _, e := range c.entries {
		if e.Kind != Decorator {
			continue
		}
		// A decorator is no reason to build a lazy original.
		e.Eager = !slices.ContainsFunc(e.Offers, func(o *Offer) bool {
			originals := c.provided(o.Key, e.Module)
			return len(originals) == 0 || slices.ContainsFunc(originals, func(o *Offer) bool { return !o.Entry.Eager })
		})
	}
}
