package signature

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"go.uber.org/fx"
)

// annotatedType is what fx.Annotate returns. It is unexported, but its Target
// field and Build method are not.
var (
	annotatedType       = reflect.TypeOf(fx.Annotate(func() {}))
	annotationErrorType = reflect.TypeOf(fx.Annotate(func() {}, fx.ParamTags("bad")))
)

// annotation is a user's value, and the way to apply its fx annotations, if
// it has any, to a function that stands for it.
type annotation struct {
	target any
	read   func(fn any) (*Func, error)
}

func unwrap(value any) (annotation, error) {
	if legacy, ok := value.(fx.Annotated); ok {
		return annotation{target: legacy.Target, read: func(fn any) (*Func, error) { return readLegacy(fn, legacy) }}, nil
	}
	switch reflect.TypeOf(value) {
	case annotationErrorType:
		return annotation{}, addressable(value).Interface().(error)
	case annotatedType:
		copied := addressable(value)
		target := copied.Elem().FieldByName("Target")
		return annotation{target: target.Interface(), read: func(fn any) (*Func, error) {
			target.Set(reflect.ValueOf(fn))
			built, err := copied.Interface().(interface{ Build() (any, error) }).Build()
			if err != nil {
				return nil, err
			}
			return readAs(built, fn, true)
		}}, nil
	}
	return annotation{target: value, read: readPlain}, nil
}

func addressable(value any) reflect.Value {
	p := reflect.New(reflect.TypeOf(value))
	p.Elem().Set(reflect.ValueOf(value))
	return p
}

func readPlain(fn any) (*Func, error) { return readAs(fn, fn, false) }

// readAs reads fn, and credits it to the function that the user wrote.
func readAs(fn, written any, annotated bool) (*Func, error) {
	origin := OriginOf(written)
	f, err := read(reflect.ValueOf(fn), annotated)
	if err != nil {
		if origin != 0 {
			err = fmt.Errorf("%v: %w", origin, err)
		}
		return nil, err
	}
	f.Origin = origin
	return f, nil
}

func readLegacy(fn any, legacy fx.Annotated) (*Func, error) {
	f, err := readPlain(fn)
	if err != nil {
		return nil, err
	}
	if legacy.Name != "" && legacy.Group != "" {
		return nil, errors.New("fx.Annotated has a name or a group, not both")
	}
	group, flatten := strings.CutSuffix(legacy.Group, ",flatten")
	for i, out := range f.Outputs {
		if flatten && out.Type.Kind() == reflect.Slice {
			out.Type, out.Flatten = out.Type.Elem(), true
		}
		out.Name, out.Group = legacy.Name, group
		f.Outputs[i] = out
	}
	return f, nil
}

// Constant returns a function whose result is value, which may be annotated.
func Constant(value any) (*Func, error) {
	a, err := unwrap(value)
	if err != nil {
		return nil, err
	}
	if a.target == nil {
		return nil, errors.New("got nil, which has no type")
	}
	if err, ok := a.target.(error); ok {
		return nil, fmt.Errorf("got the error %q, want a value", err)
	}
	results := []reflect.Value{reflect.ValueOf(a.target)}
	t := reflect.FuncOf(nil, []reflect.Type{results[0].Type()}, false)
	return a.read(reflect.MakeFunc(t, func([]reflect.Value) []reflect.Value { return results }).Interface())
}

// Setter returns a function that stores its input through pointer, which may
// be annotated.
func Setter(pointer any) (*Func, error) {
	a, err := unwrap(pointer)
	if err != nil {
		return nil, err
	}
	p := reflect.ValueOf(a.target)
	if p.Kind() != reflect.Pointer || p.IsNil() {
		return nil, fmt.Errorf("got %T, want the address of a variable", a.target)
	}
	t := reflect.FuncOf([]reflect.Type{p.Type().Elem()}, nil, false)
	return a.read(reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		p.Elem().Set(args[0])
		return nil
	}).Interface())
}
