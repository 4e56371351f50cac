package signature

import (
	"reflect"
	"slices"
	"strconv"
)

// mostPlain keeps a function well under reflect's limit on its arity.
const mostPlain = 24

// declare appends to types the parameters or results that stand for values:
// plain ones if none needs a tag, and otherwise one struct that embeds marker.
func declare[V interface{ declaration() (reflect.Type, string) }](types []reflect.Type, values []V, marker reflect.Type) (_ []reflect.Type, inStruct bool) {
	inStruct = len(values) > mostPlain || slices.ContainsFunc(values, func(v V) bool {
		_, tag := v.declaration()
		return tag != ""
	})
	if !inStruct {
		for _, v := range values {
			t, _ := v.declaration()
			types = append(types, t)
		}
		return types, false
	}
	fields := make([]reflect.StructField, 1, len(values)+1)
	fields[0] = reflect.StructField{Name: marker.Name(), Type: marker, Anonymous: true}
	for i, v := range values {
		t, tag := v.declaration()
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: t, Tag: reflect.StructTag(tag)})
	}
	return append(types, reflect.StructOf(fields)), true
}

func (in Input) declaration() (t reflect.Type, tag string) {
	t, tag = in.Type, tagOf(in.Key, "soft", in.Soft)
	if in.Group != "" {
		t = reflect.SliceOf(t)
	} else if in.Optional {
		tag += ` optional:"true"`
	}
	return t, tag
}

func (out Output) declaration() (t reflect.Type, tag string) {
	if t = out.Type; out.Flatten {
		t = reflect.SliceOf(t)
	}
	return t, tagOf(out.Key, "flatten", out.Flatten)
}

func tagOf(key Key, modifier string, modified bool) string {
	switch {
	case key.Group != "" && modified:
		return "group:" + strconv.Quote(key.Group+","+modifier)
	case key.Group != "":
		return "group:" + strconv.Quote(key.Group)
	case key.Name != "":
		return "name:" + strconv.Quote(key.Name)
	}
	return ""
}

// Make returns a function that dig sees as having these inputs and outputs,
// and an error. Body gets and returns one value for each.
func Make(inputs []Input, outputs []Output, body func([]reflect.Value) ([]reflect.Value, error)) any {
	params, inStruct := declare(make([]reflect.Type, 0, 8), inputs, inType)
	results, outStruct := declare(make([]reflect.Type, 0, 8), outputs, outType)
	t := reflect.FuncOf(params, append(results, errorType), false)
	return reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
		if inStruct {
			args = unpackFields(args[0])
		}
		values, err := body(args)
		if err != nil {
			return failure(t, err)
		}
		if outStruct {
			values = []reflect.Value{packFields(t.Out(0), values)}
		}
		return append(values, reflect.Zero(errorType))
	}).Interface()
}

func unpackFields(in reflect.Value) []reflect.Value {
	values := make([]reflect.Value, in.NumField()-1)
	for i := range values {
		values[i] = in.Field(i + 1)
	}
	return values
}

func packFields(t reflect.Type, values []reflect.Value) reflect.Value {
	out := reflect.New(t).Elem()
	for i, v := range values {
		out.Field(i + 1).Set(v)
	}
	return out
}

func failure(t reflect.Type, err error) []reflect.Value {
	values := make([]reflect.Value, t.NumOut())
	for i := range values {
		values[i] = reflect.Zero(t.Out(i))
	}
	values[len(values)-1] = reflect.ValueOf(err)
	return values
}
