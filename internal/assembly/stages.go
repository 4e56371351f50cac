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
	var inputs []signature.Input
	for _, e := range a.launchOrder(wanted) {
		inputs = append(inputs, signature.Input{Key: futureKey(e)})
	}
	for _, e := range wanted {
		if !e.Kind.Provides() {
			continue
		}
		// A decorator that lost all its keys to another has nothing to ask by.
		if key, marker := builtBy(e); !marker || !decoratesInDig(e) {
			inputs = append(inputs, signature.Input{Key: key})
		}
	}
	type share struct {
		of       *Component
		from, to int
	}
	var shares []share
	for _, e := range wanted {
		if !e.Kind.Provides() {
			from := len(inputs)
			inputs = append(inputs, a.inputs(e)...)
			shares = append(shares, share{of: a.byEntry[e.Index], from: from, to: len(inputs)})
		}
	}

	return signature.Make(inputs, gives, func(asked []reflect.Value) (given []reflect.Value, err error) {
		a.enterOwnFunction()
		done()
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, s := range shares {
			s.of.asked, s.of.gathered = asked[s.from:s.to], true
		}
		for _, out := range gives {
			given = append(given, reflect.Zero(out.Type))
		}
		return given, nil
	})
}
