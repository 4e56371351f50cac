package app

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// ComponentOption changes how one [Component] is provided, started or closed.
type ComponentOption struct {
	set     func(*wiring.Settings)
	invalid error
}

func (o ComponentOption) applyTo(s *wiring.Settings) error {
	if o.set != nil {
		o.set(s)
	}
	return o.invalid
}

// All is a parameter that gets every component that was registered [Into] T, by
// [Order] and then by registration. It may be empty.
type All[T any] []T

// As also provides the component as the interface I. It stays available under
// its own type, unless another component has that type too.
func As[I any]() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.As = append(s.As, reflect.TypeFor[I]()) }}
}

// Named provides the component under a name, which its users give in a field
// of an fx.In struct, tagged `name:"..."`.
func Named(name string) ComponentOption {
	if name == "" {
		return ComponentOption{invalid: errors.New("app.Named has an empty name")}
	}
	return ComponentOption{set: func(s *wiring.Settings) { s.Name = name }}
}

// Into adds the component to [All] of I, even if it is [Private]. It stays
// available under its own type, unless another component has that type too, or
// that type is the interface I.
func Into[I any]() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) {
		if all := reflect.TypeFor[All[I]](); !slices.Contains(s.Into, all) {
			s.Into = append(s.Into, all)
		}
	}}
}

// Order places the component in an [All]: lower comes first, and the default
// is 0. It has no effect on starting or closing, and without [Into] it is a
// wiring mistake.
func Order(n int) ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Order = n }}
}

// Private hides the component from everything outside its [Module] and that
// module's submodules, so that several modules can each have their own of a
// type. Groups and [Into] still collect it.
func Private() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Private = true }}
}

// Lazy builds the component only if something that is built needs it. Its
// wiring is checked all the same.
func Lazy() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Lazy = true }}
}

// Default drops the component if anything else provides its type, inside [Fx]
// too. With [As], it is the interface that counts.
func Default() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Default = true }}
}

// Unmanaged keeps ebb from calling the value's methods to start or close it. A
// cleanup that the constructor returns still runs, and so does the Run of a
// [Supervised] component.
func Unmanaged() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Unmanaged = true }}
}

// Supervised runs the value's Run method ([lifecycle.Runner]) on a goroutine of
// its own, after its Start if it has one; if it has no Run, its Start is taken
// to block instead. An error or a panic closes the application with that cause.
//
// At the component's turn to stop, Run's context is cancelled, Stop or Shutdown
// is called, and Run is awaited. Any other way of disposing it waits for Run to
// return, unless Run never looked at its context or has used half of its time.
func Supervised() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Supervised = true }}
}

// First builds the component and its dependencies before any other constructor
// runs, starts them first and closes them last. Among First components, phases
// order the building too.
func First() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.First = true }}
}

// InPhase starts the component after all of a lower phase, and closes it before
// them. It rises to the phase of a dependency that has a higher one.
func InPhase(phase lifecycle.Phase) ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.Phase = &phase }}
}

// DependsOn orders the component as if its constructor took a T.
func DependsOn[T any]() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.DependsOn = append(s.DependsOn, reflect.TypeFor[T]()) }}
}

// UsesAll is for a component that runs others' code, as a worker pool does. It
// starts after, and closes before, every component that does not depend on it
// and is not in a higher phase. It does not change the order of building.
func UsesAll() ComponentOption {
	return ComponentOption{set: func(s *wiring.Settings) { s.UsesAll = true }}
}

// CloseWithin gives each of the component's closing steps d, in place of 80% of
// the remaining budget. It cannot stretch the [CloseTimeout].
func CloseWithin(d time.Duration) ComponentOption {
	if d <= 0 {
		return ComponentOption{invalid: fmt.Errorf("app.CloseWithin(%v) is not positive", d)}
	}
	return ComponentOption{set: func(s *wiring.Settings) { s.CloseWithin = d }}
}
