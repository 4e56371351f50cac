package signature

import (
	"reflect"
	"strconv"
)

// mostPlain keeps a function well under reflect's limit on its arity.
const mostPlain = 24

// side is the parameters or the results of a function for dig: plain values if
// none needs a tag, and otherwise one In or Out struct.
type side struct {
	types  []reflect.Type
	tags   []reflect.StructTag
	tagged bool
}

func (s *side) add(t reflect.Type, tag string) {
	s.types, s.tags = append(s.types, t), append(s.tags, reflect.StructTag(tag))
	s.tagged = s.tagged || tag != "" || len(s.types) > mostPlain
}

func (s *side) declare(marker reflect.Type) []reflect.Type {
	if !s.tagged {
		return s.types
	}
	fields := make([]reflect.StructField, 1, len(s.types)+1)
	fields[0] = reflect.StructField{Name: marker.Name(), Type: marker, Anonymous: true}
	for i, t := range s.types {
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: t, Tag: s.tags[i]})
	}
	return []reflect.Type{reflect.StructOf(fields)}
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
	var params, results side
	for _, in := range inputs {
		t, tag := in.Type, tagOf(in.Key, "soft", in.Soft)
		if in.Group != "" {
			t = reflect.SliceOf(t)
		} else if in.Optional {
			tag += ` optional:"true"`
		}
		params.add(t, tag)
	}
	for _, out := range outputs {
		t := out.Type
		if out.Flatten {
			t = reflect.SliceOf(t)
		}
		results.add(t, tagOf(out.Key, "flatten", out.Flatten))
	}

	t := reflect.FuncOf(params.declare(inType), append(results.declare(outType), errorType), false)
	inStruct, outStruct := params.tagged, results.tagged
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
