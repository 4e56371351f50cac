package main

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"go.uber.org/dig"
)

// A container finds a component by its type, so each needs one of its own.

// plainType returns the i-th pointer type with no methods.
func plainType(i int) reflect.Type {
	return reflect.PointerTo(reflect.StructOf([]reflect.StructField{{Name: "N" + strconv.Itoa(i), Type: reflect.TypeFor[int]()}}))
}

// Reflection cannot make a type with methods, so the compiler makes a thousand,
// one for each choice of three digits.
type service[A, B, C any] struct{ in instance }

func (s *service[A, B, C]) set(in instance)                 { s.in = in }
func (s *service[A, B, C]) Start(ctx context.Context) error { return s.in.Start(ctx) }
func (s *service[A, B, C]) Stop(ctx context.Context) error  { return s.in.Stop(ctx) }

var serviceTypes = sync.OnceValue(func() []reflect.Type {
	return slices.Concat(
		hundred[[0]int](), hundred[[1]int](), hundred[[2]int](), hundred[[3]int](), hundred[[4]int](),
		hundred[[5]int](), hundred[[6]int](), hundred[[7]int](), hundred[[8]int](), hundred[[9]int]())
})

func hundred[A any]() []reflect.Type {
	return slices.Concat(
		ten[A, [0]int](), ten[A, [1]int](), ten[A, [2]int](), ten[A, [3]int](), ten[A, [4]int](),
		ten[A, [5]int](), ten[A, [6]int](), ten[A, [7]int](), ten[A, [8]int](), ten[A, [9]int]())
}

func ten[A, B any]() []reflect.Type {
	return []reflect.Type{
		one[A, B, [0]int](), one[A, B, [1]int](), one[A, B, [2]int](), one[A, B, [3]int](), one[A, B, [4]int](),
		one[A, B, [5]int](), one[A, B, [6]int](), one[A, B, [7]int](), one[A, B, [8]int](), one[A, B, [9]int](),
	}
}

func one[A, B, C any]() reflect.Type { return reflect.TypeFor[*service[A, B, C]]() }

func (w *work) typeOf(i int) reflect.Type {
	if w.style == methods {
		return serviceTypes()[i]
	}
	return plainType(i)
}

// constructors returns a function for each component. It takes extra first, if
// that is not nil, and passes its value to built.
func (w *work) constructors(extra reflect.Type, built func(extra reflect.Value, in instance)) []any {
	constructors := make([]any, len(w.components))
	for i, c := range w.components {
		var params []reflect.Type
		if extra != nil {
			params = append(params, extra)
		}
		for _, used := range c.uses {
			params = append(params, w.typeOf(used))
		}
		result := w.typeOf(i)
		constructors[i] = reflect.MakeFunc(reflect.FuncOf(params, []reflect.Type{result}, false), func(args []reflect.Value) []reflect.Value {
			in, value := w.build(i), reflect.New(result.Elem())
			if s, ok := value.Interface().(interface{ set(instance) }); ok {
				s.set(in)
			}
			if built != nil {
				built(args[0], in)
			}
			return []reflect.Value{value}
		}).Interface()
	}
	return constructors
}

// invoke returns a function that takes the given components and does nothing.
func (w *work) invoke(components []int) any {
	fields := []reflect.StructField{{Name: "In", Type: reflect.TypeFor[dig.In](), Anonymous: true}}
	var params []reflect.Type
	for _, i := range components {
		fields = append(fields, reflect.StructField{Name: "C" + strconv.Itoa(i), Type: w.typeOf(i)})
		params = append(params, w.typeOf(i))
	}
	if len(params) > 10 {
		params = []reflect.Type{reflect.StructOf(fields)}
	}
	return reflect.MakeFunc(reflect.FuncOf(params, nil, false), func([]reflect.Value) []reflect.Value { return nil }).Interface()
}

// module is some constructors, and the invoke that asks for their components.
type module struct {
	name         string // empty for the root
	constructors []any
	invoke       any
}

func (w *work) modules(constructors []any) (modules []module) {
	if w.perModule == 0 {
		return []module{{constructors: constructors, invoke: w.invoke(w.sinks())}}
	}
	for from := 0; from < len(constructors); from += w.perModule {
		var members []int
		for i := from; i < min(from+w.perModule, len(constructors)); i++ {
			members = append(members, i)
		}
		modules = append(modules, module{name: "m" + strconv.Itoa(from), constructors: constructors[from:][:len(members)], invoke: w.invoke(members)})
	}
	return modules
}
