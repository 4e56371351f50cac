// Package fxbridge reads what fx options hold, and stands in for the parts of
// fx that ebb replaces: its Lifecycle, its Shutdowner and the events of its
// Start and Stop.
package fxbridge

import (
	"errors"
	"iter"
	"reflect"
	"strings"

	"go.uber.org/fx"
)

// fx has no way to ask an option what it holds, so this file, and no other,
// looks inside. It works on copies and never changes the user's values.

var (
	provideType    = reflect.TypeOf(fx.Provide())
	supplyType     = reflect.TypeOf(fx.Supply())
	decorateType   = reflect.TypeOf(fx.Decorate())
	replaceType    = reflect.TypeOf(fx.Replace())
	invokeType     = reflect.TypeOf(fx.Invoke())
	moduleType     = reflect.TypeOf(fx.Module(""))
	groupType      = reflect.TypeOf(fx.Options())
	withLoggerType = reflect.TypeOf(fx.NopLogger)
	printerType    = reflect.TypeOf(fx.Logger(nil))
	errorHookType  = reflect.TypeOf(fx.ErrorHook())
	optionType     = reflect.TypeFor[fx.Option]()
)

// holdsFunctions reports whether options of type t list functions for dig.
func holdsFunctions(t reflect.Type) bool {
	return t == provideType || t == supplyType || t == decorateType || t == replaceType || t == invokeType
}

// opened is a copy of an option whose fields can be read and set.
type opened struct{ reflect.Value }

func open(option fx.Option) opened {
	copied := reflect.New(reflect.TypeOf(option)).Elem()
	copied.Set(reflect.ValueOf(option))
	return opened{copied}
}

func (o opened) option() fx.Option { return o.Interface().(fx.Option) }

func (o opened) name() string          { return *field[string](o, "name") }        // fx.Module
func (o opened) options() *[]fx.Option { return field[[]fx.Option](o, "options") } // fx.Module
func (o opened) targets() []any        { return *field[[]any](o, "Targets") }      // holdsFunctions
func (o opened) types() []reflect.Type { return *field[[]reflect.Type](o, "Types") }
func (o opened) private() bool         { return *field[bool](o, "Private") }    // fx.Supply
func (o opened) constructor() any      { return *field[any](o, "constructor") } // fx.WithLogger
func (o opened) printer() fx.Printer   { return *field[fx.Printer](o, "p") }    // fx.Logger

// field returns the address of a field, or of a zero value if there is no such
// field, which checkLayout reports.
func field[T any](o opened, name string) *T {
	if f := o.FieldByName(name); f.IsValid() && f.Type() == reflect.TypeFor[T]() {
		return (*T)(f.Addr().UnsafePointer())
	}
	return new(T)
}

// site returns the file and line, outside fx, at which the option was made.
func (o opened) site() (file string, line int) {
	stack := o.FieldByName("Stack")
	for i := 0; stack.Kind() == reflect.Slice && i < stack.Len(); i++ {
		if frame := (opened{stack.Index(i)}); !inFx(*field[string](frame, "Function")) {
			return *field[string](frame, "File"), *field[int](frame, "Line")
		}
	}
	return "", 0
}

// inFx reports whether a function's qualified name is one of fx's own.
func inFx(function string) bool { return strings.HasPrefix(function, optionType.PkgPath()+".") }

// elements returns the contents of an option that is a slice of T.
func elements[T any](option fx.Option) []T {
	return reflect.ValueOf(option).Convert(reflect.TypeFor[[]T]()).Interface().([]T)
}

// errLayout is not nil if the fx in this build keeps its options differently.
var errLayout = checkLayout()

func checkLayout() error {
	module, supply := open(fx.Module("m", fx.NopLogger)), open(fx.Supply(0, fx.Private))
	known := module.name() != "" && len(*module.options()) == 1 && supply.private() &&
		open(fx.NopLogger).constructor() != nil && open(fx.Logger(discard{})).printer() != nil &&
		len(supply.types()) == 1 && len(open(fx.Replace(0)).types()) == 1
	for _, option := range []fx.Option{fx.Provide(0), fx.Supply(0), fx.Decorate(0), fx.Replace(0), fx.Invoke(0)} {
		known = known && len(open(option).targets()) == 1
	}
	if !known {
		return errors.New("app.Fx cannot read the options of fx v" + fx.Version + "; use fx v1.24.0 or a newer ebb")
	}
	return nil
}

// flatten yields options with every fx.Options spread out, and every type that
// embeds an fx.Option replaced by that option. It does not enter modules.
func flatten(options []fx.Option) iter.Seq[fx.Option] {
	return func(yield func(fx.Option) bool) { spread(options, yield) }
}

func spread(options []fx.Option, yield func(fx.Option) bool) (more bool) {
	for _, option := range options {
		if option = unembed(option); reflect.TypeOf(option) == groupType {
			more = spread(elements[fx.Option](option), yield)
		} else {
			more = yield(option)
		}
		if !more {
			return false
		}
	}
	return true
}

// unembed relies on fx.Option having an unexported method: a type from outside
// fx can have it only by embedding.
func unembed(option fx.Option) fx.Option {
	if t := reflect.TypeOf(option); t == nil || t.PkgPath() == optionType.PkgPath() {
		return option
	}
	v := reflect.Indirect(open(option).Value)
	for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
		f := v.Type().Field(i)
		if f.Anonymous && f.Type.Implements(optionType) {
			inner, _ := reflect.NewAt(f.Type, v.Field(i).Addr().UnsafePointer()).Elem().Interface().(fx.Option)
			return unembed(inner)
		}
	}
	return option
}
