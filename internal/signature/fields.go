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
)

func (r *reader) addInput(t reflect.Type, tag reflect.StructTag, at place) error {
	if isIn(t) {
		return eachField(t, inType, at, r.addInput)
	}
	if err := misplacedStruct(t, "parameter"); err != nil {
		return err
	}
	key, modifier, err := readTag(t, tag, "soft")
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
	if isOut(t) {
		return eachField(t, outType, at, r.addOutput)
	}
	if err := misplacedStruct(t, "result"); err != nil {
		return err
	}
	if t.Implements(errorType) {
		return errors.New("an error is returned beside an fx.Out struct, not inside it")
	}
	key, flatten, err := readTag(t, tag, "flatten")
	if err != nil {
		return err
	}
	if flatten {
		if t.Kind() != reflect.Slice {
			return fmt.Errorf("only a slice can be flattened, not %v", t)
		}
		key.Type = t.Elem()
	}
	r.Outputs, r.outputs = append(r.Outputs, Output{Key: key, Flatten: flatten}), append(r.outputs, at)
	return nil
}

// misplacedStruct is for a type that is not the right struct for its role.
func misplacedStruct(t reflect.Type, role string) error {
	if isIn(t) || isOut(t) {
		return fmt.Errorf("%v cannot be a %s: fx.In is for parameters and fx.Out for results", t, role)
	}
	if t.Kind() == reflect.Pointer && hasEmbedded(t.Elem()) && (isIn(t.Elem()) || isOut(t.Elem())) {
		return fmt.Errorf("%v is a pointer to an fx.In or fx.Out struct; pass the struct by value", t)
	}
	return nil
}

func hasEmbedded(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for i := range t.NumField() {
		if t.Field(i).Anonymous {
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
		if err != nil {
			return fmt.Errorf("field %s of %v: %w", t.Field(i).Name, t, err)
		}
	}
	return nil
}

// readTag also reports whether the group has the one modifier allowed here.
func readTag(t reflect.Type, tag reflect.StructTag, allowed string) (key Key, modified bool, err error) {
	group, modifier, modified := strings.Cut(tag.Get("group"), ",")
	key = Key{Type: t, Name: tag.Get("name"), Group: group}
	switch {
	case modified && (modifier != allowed || group == ""):
		err = fmt.Errorf("group %q: only \"name,%s\" is allowed here", tag.Get("group"), allowed)
	case key.Name != "" && key.Group != "":
		err = errors.New("a value has a name or a group, not both")
	}
	return key, modified, err
}
