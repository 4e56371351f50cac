package assembly

import (
	"maps"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// firstStages returns, lowest phase first, a function for dig to invoke for
// each phase of First components.
func (a *Assembly) firstStages() []any {
	return a.firstStagesGiving(func() []signature.Output { return nil })
}

// firstStagesGiving makes providers of them instead.
func (a *Assembly) firstStagesGiving(outputs func() []signature.Output) (invokes []any) {
	byPhase := map[lifecycle.Phase][]*wiring.Entry{}
	for _, e := range a.plan.Entries {
		if e.First {
			phase := lifecycle.PhaseDefault
			if e.Phase != nil {
				phase = *e.Phase
			}
			byPhase[phase] = append(byPhase[phase], e)
		}
	}
	for i, phase := range slices.Sorted(maps.Keys(byPhase)) {
		invokes = append(invokes, a.stage(byPhase[phase], outputs(), func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.first = i < len(byPhase)-1
		}))
	}
	return invokes
}

// lastStage builds everything eager, and gathers the inputs of the functions
// that run afterwards.
func (a *Assembly) lastStage(gives []signature.Output) any {
	wanted := slices.DeleteFunc(slices.Clone(a.plan.Entries), func(e *wiring.Entry) bool { return e.Kind.Provides() && !e.Eager })
	return a.stage(wanted, gives, func() {})
}

// stage returns one function whose inputs make dig build all that is wanted.
// Done is called when it has.
func (a *Assembly) stage(wanted []*wiring.Entry, gives []signature.Output, done func()) any {
	inputs := make([]signature.Input, 0, len(wanted))
	for _, e := range a.launchOrder(wanted) {
		inputs = append(inputs, signature.Input{Key: futureKey(e)})
	}
	positions := make([]int, len(a.byEntry)) // of the input that has each entry built
	for _, e := range wanted {
		if !e.Kind.Provides() {
			continue
		}
		// A decorator that lost all its keys to another has nothing to ask by.
		if key, marker := builtBy(e); !marker || !decoratesInDig(e) {
			positions[e.Index], inputs = len(inputs), append(inputs, signature.Input{Key: key})
		}
	}
	takers := map[*Component][]int{}
	for _, e := range wanted {
		if e.Kind.Provides() {
			continue
		}
		own := make([]int, 0, len(e.Needs))
		for i := range e.Needs {
			n := &e.Needs[i]
			if !n.Asks() {
				continue
			}
			// dig's cost is by the input, so one that it has already is used again.
			in, position := a.input(e, n), len(inputs)
			if len(n.From) == 1 && in.Group == "" && position > 0 && inputs[positions[n.From[0].Entry.Index]] == in {
				position = positions[n.From[0].Entry.Index]
			} else {
				inputs = append(inputs, in)
			}
			own = append(own, position)
		}
		takers[a.byEntry[e.Index]] = own
	}

	return signature.Make(inputs, gives, func(asked []reflect.Value) (given []reflect.Value, err error) {
		a.enterOwnFunction()
		done()
		a.mu.Lock()
		defer a.mu.Unlock()
		for c, positions := range takers {
			c.asked, c.gathered = make([]reflect.Value, len(positions)), true
			for i, position := range positions {
				c.asked[i] = asked[position]
			}
		}
		for _, out := range gives {
			given = append(given, reflect.Zero(out.Type))
		}
		return given, nil
	})
}
