package wiring_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A scenario is a random wiring, described with no help from ebb. A module is
// its path, such as "/a/b/", so that nesting is a prefix.

type kind string

const (
	constructor kind = "constructor"
	supply      kind = "supply"
	decorator   kind = "decorator"
	override    kind = "override"
	invoke      kind = "invoke"
	fxProvider  kind = "fx provider"
	fxInvoke    kind = "fx invoke"
)

// The types below concreteTypes are pointers that implement both interfaces.
const (
	concreteTypes = 8
	typeStore     = concreteTypes
	typePlugin    = concreteTypes + 1
	typeAll       = concreteTypes + 2 // app.All[plugin]
	typeGroup     = concreteTypes + 3 // an fx group
)

type key struct {
	typ  int
	name string
}

type input struct {
	key
	optional bool
}

type function struct {
	id      int
	kind    kind
	module  string
	inputs  []input
	outputs []key

	as                             []int
	order                          int
	into, private, lazy, isDefault bool
	blocks, first                  bool
}

func (f *function) inFx() bool { return f.kind == fxProvider || f.kind == fxInvoke }

func (f *function) String() string { return strings.ReplaceAll(fmt.Sprintf("%+v", *f), ":false", ":-") }

type scenario struct {
	functions []*function // in order of registration
	withFx    bool
}

type generator struct {
	*rand.Rand
	scenario
	types int // the fewer, the more the functions meet
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) concreteKey() key { return key{g.IntN(g.types), pick(g, "", "", "x")} }

func (g *generator) key() key {
	k := g.concreteKey()
	k.typ = pick(g, k.typ, k.typ, k.typ, k.typ, typeStore, typePlugin)
	return k
}

// generate mostly keeps what leaves the wiring valid, since a random one
// hardly ever is.
func generate(seed uint64) scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.withFx, g.types = g.oneIn(3), pick(g, 1, 2, 4, concreteTypes)
	careless := g.oneIn(3)
	keep := func(mayBreak bool) bool {
		return resolve(g.scenario).mistake == "" || mayBreak && careless && g.oneIn(25)
	}

	for id := range 5 + g.IntN(25) {
		before := g.functions
		g.functions = append(slices.Clip(before), g.function(id))
		slices.SortStableFunc(g.functions, func(a, b *function) int { return strings.Compare(a.module, b.module) })
		if !keep(true) {
			g.functions = before
		}
	}
	for range 3 * len(g.functions) {
		f := pick(g, g.functions...)
		if f.kind == supply {
			continue
		}
		in := input{g.key(), g.oneIn(8)}
		if g.oneIn(5) {
			in = input{key: key{typ: typeGroup}}
		} else if g.oneIn(5) && !f.inFx() {
			in = input{key: key{typ: typeAll}}
		}
		// fx lets a provider that nothing needs be broken.
		if f.inputs = append(f.inputs, in); !keep(f.kind != fxProvider) {
			f.inputs = f.inputs[:len(f.inputs)-1]
		}
	}
	return g.scenario
}

func (g *generator) function(id int) *function {
	f := &function{id: id, module: pick(g, "/", "/", "/a/", "/a/b/", "/a/b/c/", "/d/"), outputs: []key{g.concreteKey()}}
	f.kind = pick(g, constructor, constructor, constructor, constructor, constructor, supply, decorator, decorator, override, invoke)
	if g.withFx && g.oneIn(5) {
		f.kind, f.module = pick(g, fxProvider, fxInvoke), "/"
	}
	switch f.kind {
	case invoke, fxInvoke:
		f.outputs = nil
	case override:
		f.module, f.blocks = "/", g.oneIn(3)
	case supply:
		f.private = f.module != "/" && g.oneIn(2)
	case decorator:
		f.outputs = []key{pick(g, g.key(), g.key(), g.key(), key{typ: typeAll}, key{typ: typeGroup})}
		if second := g.key(); g.oneIn(4) && second != f.outputs[0] {
			f.outputs = append(f.outputs, second)
		}
		for _, k := range f.outputs {
			if g.withFx || !g.oneIn(3) {
				f.inputs = append(f.inputs, input{key: k})
			}
		}
	case constructor:
		f.private, f.lazy, f.blocks = f.module != "/" && g.oneIn(2), g.oneIn(3), g.oneIn(3)
		f.first = !f.lazy && g.oneIn(10)
		if g.oneIn(6) {
			f.outputs = []key{{typ: typeGroup}}
			break
		}
		if g.oneIn(3) {
			f.outputs = append(f.outputs, pick(g, g.concreteKey(), key{typ: typeGroup}))
		}
		if g.oneIn(4) {
			f.as = pick(g, []int{typeStore}, []int{typePlugin}, []int{typeStore, typePlugin})
		}
		if f.into = g.oneIn(3); f.into {
			f.order = g.IntN(3) - 1
		}
		f.isDefault = g.oneIn(5)
	}
	return f
}
