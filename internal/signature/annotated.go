package signature

import (
	"errors"
	"fmt"
	"reflect"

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
				return nil, credit(fn, err)
			}
			return readAs(built, fn)
		}}, nil
	}
	return annotation{target: value, read: readPlain}, nil
}

func addressable(value any) reflect.Value {
	p := reflect.New(reflect.TypeOf(value))
	p.Elem().Set(reflect.ValueOf(value))
	return p
}

func readPlain(fn any) (*Func, error) { return readAs(fn, fn) }

// readAs reads fn, and credits it to the function that the user wrote.
func readAs(fn, written any) (*Func, error) {
	f, err := read(reflect.ValueOf(fn), reflect.TypeOf(written))
	if err != nil {
		return nil, credit(written, err)
	}
	f.Origin = OriginOf(written)
	return f, nil
}

// Error is a fault in a function's signature or annotations.
type Error struct {
	// Origin is zero if the user did not write the function.
	Origin Origin
	// Type is the function's type as it was written.
	Type reflect.Type
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func credit(written any, err error) error {
	return &Error{Origin: OriginOf(written), Type: reflect.TypeOf(written), Err: err}
}

func readLegacy(fn any, legacy fx.Annotated) (*Func, error) {
	f, err := readPlain(fn)
	if err != nil || legacy.Name == "" && legacy.Group == "" {
		return f, err
	}
	for t := range reflect.TypeOf(fn).Outs() {
		if isOut(t) {
			return nil, credit(fn, fmt.Errorf("fx.Annotated cannot name or group the fx.Out struct %v\ntag its fields", t))
		}
	}
	for i, out := range f.Outputs {
		if f.Outputs[i], err = outputOf(out.Type, legacy.Name, legacy.Group); err != nil {
			return nil, credit(fn, err)
		}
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
		return nil, fmt.Errorf("got the error \"%w\", want a value\nto fail the application with it, use app.Error", err)
	}
	results := []reflect.Value{reflect.ValueOf(a.target)}
	t := reflect.FuncOf(nil, []reflect.Type{results[0].Type()}, false)
	f, err := a.read(reflect.MakeFunc(t, func([]reflect.Value) []reflect.Value { return results }).Interface())
	if err == nil {
		f.Supplied = results[0]
	}
	return f, err
}

// Setter returns a function that stores its input through pointer, which may
// be annotated.
func Setter(pointer any) (*Func, error) {
	a, err := unwrap(pointer)
	if err != nil {
		return nil, err
	}
	p := reflect.ValueOf(a.target)
	switch {
	case !p.IsValid():
		return nil, errors.New("got nil, want the address of a variable")
	case p.Kind() != reflect.Pointer:
		return nil, fmt.Errorf("got a value of type %T, want the address of a variable\nwrite & before it", a.target)
	case p.IsNil():
		return nil, fmt.Errorf("got a nil %T, want the address of a variable\nwrite & before it", a.target)
	}
	t := reflect.FuncOf([]reflect.Type{p.Type().Elem()}, nil, false)
	return a.read(reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		p.Elem().Set(args[0])
		return nil
	}).Interface())
}
