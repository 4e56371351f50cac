package traits

import (
	"context"
	"reflect"
	"slices"

	"github.com/ebb/ebb/lifecycle"
)

// TypeOf returns the type whose methods count for a result, or nil for a nil one.
func TypeOf(result reflect.Value) reflect.Type {
	if v := dynamic(result); v.IsValid() {
		return v.Type()
	}
	return nil
}

// HasRun reports whether t has a Run method that can be supervised.
func HasRun(t reflect.Type) bool { return run.on(t) }

// OnlyByPointer reports whether t is a struct that would be started or closed
// if it were returned as a pointer, and is not as it is.
func OnlyByPointer(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	value, pointer := Of(t, false), Of(reflect.PointerTo(t), false)
	return value.start == nil && pointer.start != nil || value.dispose == nil && pointer.dispose != nil
}

func lookalike[T any](name, shown string, graceful bool) *method {
	return &method{name: name, shown: shown, has: reflect.TypeFor[T](), graceful: graceful}
}

// beginners are the methods that look as if they set a value to work.
var beginners = []*method{
	start, run,
	lookalike[interface{ Start(context.Context) }]("Start", "Start(ctx)", true),
	lookalike[interface{ Run(context.Context) }]("Run", "Run(ctx)", true),
	lookalike[interface{ Start() error }]("Start", "Start()", false),
	lookalike[interface{ Start() }]("Start", "Start()", false),
	lookalike[interface{ Run() error }]("Run", "Run()", false),
	lookalike[interface{ Run() }]("Run", "Run()", false),
}

// Unstarted returns a Start or Run method of t's own that is not called unless
// it is supervised, if then, and the way to have it called.
func Unstarted(t reflect.Type) (name, fix string) {
	if t.NumMethod() == 0 || t.AssignableTo(reflect.TypeFor[lifecycle.Component]()) {
		return "", ""
	}
	i := slices.IndexFunc(beginners, func(m *method) bool { return m.on(t) })
	if i < 0 || promotingField(t, beginners[i]) >= 0 {
		return "", ""
	}
	switch m := beginners[i]; {
	case !m.graceful && Of(t, false).dispose != nil:
		return "", "" // its constructor may have started it, as httptest.NewServer does
	case m == start:
		return m.shown, "add a method Stop(context.Context) error, or, if Start blocks, register it with app.Supervised()"
	case m == run:
		return m.shown, "register it with app.Supervised()"
	case m.name == start.name:
		return m.shown, "give it the methods Start(context.Context) error and Stop(context.Context) error"
	default:
		return m.shown, "give it the method Run(context.Context) error, and register it with app.Supervised()"
	}
}
