package signature

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/dig"
)

var (
	inType  = reflect.TypeFor[dig.In]()
	outType = reflect.TypeFor[dig.Out]()

	inPointerType  = reflect.TypeFor[*dig.In]()
	outPointerType = reflect.TypeFor[*dig.Out]()
)

func (r *reader) addInput(t reflect.Type, tag reflect.StructTag, at place) error {
	if isIn(t) && !isOut(t) {
		return eachField(t, inType, at, r.addInput)
	}
	if err := misplacedStruct(t, "parameter"); err != nil {
		return err
	}
	key, modifier, err := keyOf(t, tag.Get("name"), tag.Get("group"), "soft")
	if err != nil {
		return err
	}
	in := Input{Key: key, Soft: modifier}
	if text := tag.Get("optional"); text != "" {
		if in.Optional, err = strconv.ParseBool(text); err != nil {
			return fmt.Errorf("optional must be true or false, not %q", text)
		}
	}
	if key.Group != "" {
		if t.Kind() != reflect.Slice {
			return fmt.Errorf("a group is read as a slice, not as %v", t)
		}
		if in.Optional {
			return errors.New("a group cannot be optional; it may be empty")
		}
		in.Type = t.Elem()
	}
	r.Inputs, r.inputs = append(r.Inputs, in), append(r.inputs, at)
	return nil
}

func (r *reader) addOutput(t reflect.Type, tag reflect.StructTag, at place) error {
	if isOut(t) && !isIn(t) {
		return eachField(t, outType, at, r.addOutput)
	}
	if err := misplacedStruct(t, "result"); err != nil {
		return err
	}
	if t.Implements(errorType) {
		return errors.New("an error is returned beside an fx.Out struct, not inside it")
	}
	out, err := outputOf(t, tag.Get("name"), tag.Get("group"))
	r.Outputs, r.outputs = append(r.Outputs, out), append(r.outputs, at)
	return err
}

func outputOf(t reflect.Type, name, group string) (Output, error) {
	key, flatten, err := keyOf(t, name, group, "flatten")
	if flatten && err == nil {
		if t.Kind() != reflect.Slice {
			return Output{}, fmt.Errorf("only a slice can be flattened, not %v", t)
		}
		key.Type = t.Elem()
	}
	return Output{Key: key, Flatten: flatten}, err
}

// misplacedStruct is for a type that is not the right struct for its role.
func misplacedStruct(t reflect.Type, role string) error {
	switch {
	case t.Kind() == reflect.Pointer && (isIn(t.Elem()) || isOut(t.Elem())):
		return fmt.Errorf("%v is a pointer to an fx.In or fx.Out struct\nuse the struct itself as the %s", t, role)
	case isIn(t) || isOut(t):
		return fmt.Errorf("%v cannot be a %s: fx.In is for parameters and fx.Out for results", t, role)
	case embeds(t, inPointerType) || embeds(t, outPointerType):
		return fmt.Errorf("%v embeds a pointer to fx.In or fx.Out\nembed it without the *", t)
	}
	return nil
}

func isIn(t reflect.Type) bool  { return embeds(t, inType) }
func isOut(t reflect.Type) bool { return embeds(t, outType) }

// embeds follows dig's rule, which passes through no pointer. dig.IsIn itself
// allocates a list for each call.
func embeds(t, marker reflect.Type) bool {
	if t == marker {
		return true
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for i := range t.NumField() {
		if f := t.Field(i); f.Anonymous && embeds(f.Type, marker) {
			return true
		}
	}
	return false
}

func eachField(t, marker reflect.Type, at place, add func(reflect.Type, reflect.StructTag, place) error) error {
	ignoreUnexported := false
	if f, ok := t.FieldByName("In"); ok && f.Type == inType {
		ignoreUnexported, _ = strconv.ParseBool(f.Tag.Get("ignore-unexported"))
	}
	for i := range t.NumField() {
		var err error
		switch f := t.Field(i); {
		case f.Type == marker, !f.IsExported() && ignoreUnexported:
		case !f.IsExported():
			err = errors.New("it must be exported")
		default:
			err = add(f.Type, f.Tag, place{position: at.position, field: append(slices.Clip(at.field), i)})
		}
		if err != nil && t.Name() == "" && t.Field(i).Tag != "" { // as fx.Annotate makes them
			return fmt.Errorf("the %v tagged `%s`: %w", t.Field(i).Type, t.Field(i).Tag, err)
		}
		if err != nil {
			return fmt.Errorf("field %s of %v: %w", t.Field(i).Name, t, err)
		}
	}
	return nil
}

// keyOf also reports whether the group has the one modifier allowed here.
func keyOf(t reflect.Type, name, groupTag, allowed string) (key Key, modified bool, err error) {
	group, modifier, modified := strings.Cut(groupTag, ",")
	switch {
	case modified && (modifier != allowed || group == ""):
		err = fmt.Errorf("%q must be a group's name, followed at most by \",%s\"", groupTag, allowed)
	case name != "" && group != "":
		err = errors.New("a value has a name or a group, not both")
	}
	return Key{Type: t, Name: name, Group: group}, modified, err
}
