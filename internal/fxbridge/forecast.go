package fxbridge

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/signature"
)

// Namesake is one of the functions that share an ID, as the instances of a
// generic function do.
type Namesake struct {
	Gives string // its first type, if it has one
}

// Forecast returns each ID's functions in the order in which dig will run them.
// That is the only way to tell which of them an event is about. It serves to
// name them; no order of closing rests on it.
func (s *Survey) Forecast() map[ID][]Namesake {
	f := forecast{Survey: s, state: make(map[*function]visit, len(s.functions))}
	for _, invoke := range slices.SortedStableFunc(slices.Values(s.invokes), func(a, b *function) int { return cmp.Compare(a.turn(), b.turn()) }) {
		f.order = append(f.order, invoke) // fx announces it before its inputs
		f.runInputs(invoke)
	}

	ids, names := make(map[*function]ID, len(s.functions)), map[uintptr]string{}
	for _, fn := range s.functions {
		ids[fn] = ID{Name: fn.cachedName(names), Module: fn.scope.name}
	}
	runs := map[ID][]Namesake{}
	for _, fn := range f.order {
		if id, users := ids[fn]; users {
			var namesake Namesake
			if len(fn.Outputs) > 0 {
				namesake.Gives = keyName(fn.Outputs[0].Key)
			}
			runs[id] = append(runs[id], namesake)
		}
	}
	return runs
}

// turn orders invokes: the loggers, and then each module after those within it.
func (f *function) turn() int {
	if f.option.Type() == withLoggerType {
		return -1
	}
	return f.scope.closed
}

// cachedName spares fx's costly spelling for functions that share their code.
func (f *function) cachedName(names map[uintptr]string) string {
	v := reflect.ValueOf(f.target)
	if v.Kind() != reflect.Func || f.value != nil {
		return f.eventName()
	}
	if names[v.Pointer()] == "" {
		names[v.Pointer()] = f.eventName()
	}
	return names[v.Pointer()]
}

type forecast struct {
	*Survey
	state map[*function]visit
	order []*function
}

func (f *forecast) run(fn *function) {
	if f.state[fn] != unvisited {
		return
	}
	f.state[fn] = visiting
	f.runInputs(fn)
	f.state[fn], f.order = visited, append(f.order, fn)
}

func (f *forecast) runInputs(fn *function) {
	for _, in := range fn.Inputs {
		for _, giver := range f.givers(in, fn.scope) {
			f.run(giver)
		}
	}
}

// givers returns what dig runs for an input: the nearest decorator that is not
// running, or else the nearest provider, or all those of a group.
func (f *forecast) givers(in signature.Input, from *scope) (givers []*function) {
	for at := from; at != nil; at = at.parent {
		for _, decorator := range f.decorators[in.Key] {
			if decorator.scope == at && f.state[decorator] != visiting {
				return []*function{decorator}
			}
		}
	}
	for at := from; at != nil && !in.Soft && (in.Group != "" || givers == nil); at = at.parent {
		nearer := len(givers)
		for _, provider := range f.providers[in.Key] {
			if cmp.Or(provider.home(), f.root) == at {
				givers = append(givers, provider)
			}
		}
		slices.SortStableFunc(givers[nearer:], func(a, b *function) int { return cmp.Compare(a.scope.opened, b.scope.opened) })
	}
	return givers
}
