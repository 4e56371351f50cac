package assembly

import (
	"errors"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
)

// token is a value that dig passes along only to order the work.
type token struct{}

// An array type of each length gives dig as many distinct keys as it needs.
func tokenKey(n int) signature.Key {
	return signature.Key{Type: reflect.ArrayOf(n, reflect.TypeFor[token]())}
}

func futureKey(e *wiring.Entry) signature.Key { return tokenKey(2 * e.Index) }
func markerKey(e *wiring.Entry) signature.Key { return tokenKey(2*e.Index + 1) }

// builtBy returns a key that dig can give only by running e: one of its own
// if possible, or else its marker.
func builtBy(e *wiring.Entry) (key signature.Key, marker bool) {
	for _, o := range e.Offers {
		if o.Slot.Type != nil && (e.Kind == wiring.Decorator || o.Slot.Group == "" && !o.Decorated) {
			return o.Slot, false
		}
	}
	return markerKey(e), true
}

// decoratesInDig reports whether dig knows e as a decorator, not a provider.
func decoratesInDig(e *wiring.Entry) bool { return e.Kind == wiring.Decorator && e.Module == nil }

// inputs returns what dig is asked for on behalf of e.
func (a *Assembly) inputs(e *wiring.Entry) []signature.Input {
	inputs := make([]signature.Input, 0, len(e.Needs))
	for i := range e.Needs {
		if n := &e.Needs[i]; n.Asks() {
			inputs = append(inputs, a.input(e, n))
		}
	}
	return inputs
}

func (a *Assembly) input(e *wiring.Entry, n *wiring.Need) signature.Input {
	if a.takesFuture(e, n) {
		return signature.Input{Key: futureKey(n.From[0].Entry)}
	}
	// Only a decorator may stand on no provider. Anything else is known to have
	// one, and dig would hide its failure behind "optional".
	optional := (n.Optional || n.Builtin) && len(n.From) > 0 && decoratesInDig(n.From[0].Entry)
	return signature.Input{Key: n.Slot, Optional: optional, Soft: n.Soft}
}

// outputs returns what e gives dig, and the way to get that from its values.
func outputs(e *wiring.Entry) (outputs []signature.Output, from func([]reflect.Value) []reflect.Value) {
	offers := e.Offers
	if slices.ContainsFunc(offers, unslotted) {
		offers = slices.DeleteFunc(slices.Clone(offers), unslotted)
	}
	for _, o := range offers {
		out := signature.Output{Key: o.Slot, Flatten: o.Flatten && o.Slot.Group != ""}
		if out.Flatten && decoratesInDig(e) {
			out.Type, out.Flatten = reflect.SliceOf(out.Type), false
		}
		outputs = append(outputs, out)
	}
	key, marker := builtBy(e)
	if marker {
		outputs = append(outputs, signature.Output{Key: key})
	}
	return outputs, func(values []reflect.Value) []reflect.Value {
		given := make([]reflect.Value, 0, len(offers)+2)
		for _, o := range offers {
			given = append(given, values[o.Result])
		}
		if marker {
			given = append(given, reflect.Zero(key.Type))
		}
		return given
	}
}

func unslotted(o *wiring.Offer) bool { return o.Slot.Type == nil }

// functions returns what stands for the plan's providers and decorators in dig.
func (a *Assembly) functions() (providers, decorators []any) {
	for _, c := range a.byEntry {
		switch e := c.Entry; {
		case e.Blocks():
			providers = append(providers, a.launcher(c), a.awaiter(c))
		case decoratesInDig(e):
			decorators = append(decorators, a.provider(c))
		case e.Kind.Provides():
			providers = append(providers, a.provider(c))
		}
	}
	return providers, decorators
}

func (a *Assembly) provider(c *Component) any {
	gives, from := outputs(c.Entry)
	return signature.Make(a.inputs(c.Entry), gives, func(asked []reflect.Value) ([]reflect.Value, error) {
		a.enterOwnFunction()
		if c.given {
			return a.giveAgain(c, from)
		}
		c.given = true
		if a.failure = a.callInline(c, "build", asked); a.failure != nil {
			return nil, a.failure
		}
		return from(c.values), nil
	})
}

var errDecoratorCycle = errors.New("it adds to a group, and is in a dependency cycle through a decorator and a function inside app.Fx")

// giveAgain is for a constructor that a decorator of one of its inputs depends
// on, which dig calls once beneath the decorator and once more after it.
func (a *Assembly) giveAgain(c *Component, from func([]reflect.Value) []reflect.Value) ([]reflect.Value, error) {
	if slices.ContainsFunc(c.Entry.Offers, func(o *wiring.Offer) bool { return o.Slot.Group != "" }) {
		a.resolver.Relabel(c.label("build"))
		a.failure = errDecoratorCycle // dig would add its members twice
		return nil, a.failure
	}
	return from(c.values), nil
}

func (a *Assembly) launcher(c *Component) any {
	future := futureKey(c.Entry)
	return signature.Make(a.inputs(c.Entry), []signature.Output{{Key: future}}, func(asked []reflect.Value) ([]reflect.Value, error) {
		a.enterOwnFunction()
		if c.future == nil { // see giveAgain
			a.launch(c, asked)
		}
		return []reflect.Value{reflect.Zero(future.Type)}, nil
	})
}

func (a *Assembly) awaiter(c *Component) any {
	gives, from := outputs(c.Entry)
	return signature.Make([]signature.Input{{Key: futureKey(c.Entry)}}, gives, func([]reflect.Value) ([]reflect.Value, error) {
		a.enterOwnFunction()
		if c.given {
			return a.giveAgain(c, from)
		}
		a.await(c)
		c.given = true
		return from(c.values), nil
	})
}
