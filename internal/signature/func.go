// Package signature reads a user's function as flat lists of inputs and
// outputs, by dig's conventions, and makes functions for dig from such lists.
package signature

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// Key identifies a value in the container. In a group, Type is a member's.
type Key struct {
	Type  reflect.Type
	Name  string
	Group string
}

// Input is a parameter, or a field of an fx.In parameter.
type Input struct {
	Key
	Optional bool
	Soft     bool
}

// Output is a result, or a field of an fx.Out result.
type Output struct {
	Key
	Flatten bool // the value is a slice of a group's members
}

// Results is what a call returned.
type Results struct {
	Values  []reflect.Value // one for each output
	Cleanup func(context.Context) error
}

// Func is a function with its In and Out structs taken apart.
type Func struct {
	Inputs     []Input
	Outputs    []Output
	HasCleanup bool
	// Supplied is the value that the function stands for, if [Constant] made it.
	Supplied reflect.Value
	// Origin is where the user wrote it, or zero if the user did not.
	Origin Origin
	// Call takes one value for each input, and returns no results with an error.
	Call func(args []reflect.Value) (Results, error)
}

var (
	errorType   = reflect.TypeFor[error]()
	contextType = reflect.TypeFor[context.Context]()
)

// TakesContext reports whether the first input is a context.Context.
func (f *Func) TakesContext() bool {
	return len(f.Inputs) > 0 && f.Inputs[0].Key == Key{Type: contextType}
}

// place is where an input or output is among the parameters or results.
type place struct {
	position int
	field    []int // empty unless it is inside an In or Out struct
}

func (p place) in(values []reflect.Value) reflect.Value {
	if len(p.field) == 0 {
		return values[p.position]
	}
	return values[p.position].FieldByIndex(p.field)
}

// reader takes one function apart.
type reader struct {
	Func
	fn      reflect.Value
	params  int // without a variadic one, which dig ignores too
	inputs  []place
	outputs []place
	cleanup place
	errs    []int
}

// Read takes apart a function, or what fx.Annotate made of one.
func Read(target any) (*Func, error) {
	a, err := unwrap(target)
	if err != nil {
		return nil, err
	}
	switch fn := reflect.ValueOf(a.target); {
	case !fn.IsValid():
		return nil, errors.New("got nil, want a function")
	case fn.Type() == reflect.TypeFor[[]any]():
		return nil, errors.New("got a []any, want a function\nwrite ... after the slice")
	case fn.Kind() != reflect.Func:
		return nil, fmt.Errorf("got a value of type %T, want a function\npass the function without calling it, or register a ready value with app.Supply", a.target)
	case fn.IsNil():
		return nil, fmt.Errorf("got a nil %T, want a function", a.target)
	}
	return a.read(a.target)
}

// read takes fn apart. Written is its type before any annotation.
func read(fn reflect.Value, written reflect.Type) (*Func, error) {
	t := fn.Type()
	r := &reader{fn: fn, params: t.NumIn()}
	if t.IsVariadic() {
		r.params--
	}
	r.Inputs, r.inputs = make([]Input, 0, r.params), make([]place, 0, r.params)
	for i := range r.params {
		if err := r.addInput(t.In(i), "", place{position: i}); err != nil {
			return nil, err
		}
	}
	for i := range t.NumOut() {
		if t.Out(i).Implements(errorType) {
			r.errs = append(r.errs, i)
		} else if err := r.addOutput(t.Out(i), "", place{position: i}); err != nil {
			return nil, err
		}
	}
	if written != t && written.NumIn() > 0 && written.In(0) == contextType {
		r.putContextFirst()
	}
	r.splitCleanup(written)
	r.Call = r.call
	return &r.Func, nil
}

// putContextFirst undoes fx.OnStart and fx.OnStop, which add inputs before it.
func (r *reader) putContextFirst() {
	if i := slices.IndexFunc(r.Inputs, func(in Input) bool { return in.Key == Key{Type: contextType} }); i > 0 {
		r.Inputs[0], r.Inputs[i] = r.Inputs[i], r.Inputs[0]
		r.inputs[0], r.inputs[i] = r.inputs[i], r.inputs[0]
	}
}

// splitCleanup recognises a cleanup after the last value. fx.Annotate may have
// moved it into an Out struct, and repeats it for each fx.As.
func (r *reader) splitCleanup(written reflect.Type) {
	last := written.NumOut() - 1
	for last > 0 && written.Out(last).Implements(errorType) {
		last--
	}
	if last < 1 || !IsCleanup(written.Out(last)) {
		return
	}
	// One that was given a name or a group is meant as a value.
	cleanup, annotated := Key{Type: written.Out(last)}, written != r.fn.Type()
	for i := len(r.Outputs) - 1; i > 0 && (annotated || !r.HasCleanup); i-- {
		if r.Outputs[i].Key == cleanup {
			r.HasCleanup, r.cleanup = true, r.outputs[i]
			r.Outputs, r.outputs = slices.Delete(r.Outputs, i, i+1), slices.Delete(r.outputs, i, i+1)
		}
	}
}

// IsCleanup reports whether t is one of the types that a cleanup may have.
func IsCleanup(t reflect.Type) bool {
	return t.Kind() == reflect.Func && asCleanup(reflect.Zero(t)) != nil
}

// asCleanup returns nil if v is of no cleanup type.
func asCleanup(v reflect.Value) func(context.Context) error {
	switch fn := v.Interface().(type) {
	case func():
		return func(context.Context) error { fn(); return nil }
	case func() error:
		return func(context.Context) error { return fn() }
	case func(context.Context) error:
		return func(ctx context.Context) error { return fn(ctx) }
	}
	return nil
}

func (r *reader) call(args []reflect.Value) (Results, error) {
	returned := r.fn.Call(r.pack(args))
	for _, i := range r.errs {
		if v := returned[i]; !v.IsZero() {
			return Results{}, v.Interface().(error)
		}
	}
	results := Results{Values: make([]reflect.Value, len(r.outputs))}
	for i, p := range r.outputs {
		results.Values[i] = p.in(returned)
	}
	if r.HasCleanup && !r.cleanup.in(returned).IsNil() {
		results.Cleanup = asCleanup(r.cleanup.in(returned))
	}
	return results, nil
}

func (r *reader) pack(args []reflect.Value) []reflect.Value {
	params := make([]reflect.Value, r.params)
	for i, p := range r.inputs {
		if len(p.field) == 0 {
			params[p.position] = args[i]
		}
	}
	for i := range params {
		if !params[i].IsValid() {
			params[i] = reflect.New(r.fn.Type().In(i)).Elem()
		}
	}
	for i, p := range r.inputs {
		if len(p.field) > 0 {
			p.in(params).Set(args[i])
		}
	}
	return params
}
