package config

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A dialect says how a layer writes its values.
type dialect struct {
	onlyText       bool // as in the environment: a list has commas, and empty means unset
	spellingIsLost bool // the parser has made 1.1 of 1.10, so a number cannot serve as text
}

// convert is the decode hook. It sets single values itself and returns nil for
// them, because mapstructure's conversions truncate, wrap around, and read a bare
// number as nanoseconds. Its errors never include the value.
func (d dialect) convert(from, to reflect.Value) (any, error) {
	isList, isSection := from.Kind() == reflect.Slice, from.Kind() == reflect.Map
	if d.onlyText && from.Kind() == reflect.String && from.Len() == 0 && !holdsText(to.Type()) {
		return nil, nil
	}
	switch kind := to.Kind(); {
	case kind == reflect.Pointer:
	case kind == reflect.Interface:
		to.SetZero()
	case readsText(to.Type()):
		return nil, d.setSingle(from, to)
	case kind == reflect.Struct || kind == reflect.Map:
		if !isSection {
			return nil, errors.New("want keys with values")
		}
		if kind == reflect.Map {
			to.SetZero() // replaced whole, or no default entry could be removed
		}
	case kind == reflect.Slice || kind == reflect.Array:
		to.SetZero()
		if d.onlyText && !isList {
			return splitList(from.String()), nil
		}
		if !isList {
			return nil, errors.New("want a list")
		}
	default:
		return nil, d.setSingle(from, to)
	}
	return from.Interface(), nil
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func holdsText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Pointer && holdsText(t.Elem())
}

// readsText reports whether t is a type that parses its own text.
func readsText(t reflect.Type) bool {
	return t == reflect.TypeFor[url.URL]() || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (d dialect) setSingle(from, to reflect.Value) error {
	text := fmt.Sprint(from.Interface())
	switch value := from.Interface().(type) {
	case []any, map[string]any:
		return errors.New("want a single value")
	case time.Time:
		text = value.Format(time.RFC3339Nano)
	}
	if d.spellingIsLost && to.Kind() == reflect.String && (from.CanInt() || from.CanFloat()) {
		return errors.New("want text; put it in quotes")
	}
	return setFromText(to, text)
}

func setFromText(to reflect.Value, text string) error {
	trimmed := strings.TrimSpace(text)
	var err error
	switch target := to.Addr().Interface().(type) {
	case *time.Duration:
		if *target, err = time.ParseDuration(strings.ReplaceAll(trimmed, " ", "")); err != nil {
			return errors.New("want a duration with a unit, such as 500ms, 30s, 5m or 2h")
		}
	case *time.Time:
		return setTime(target, trimmed)
	case *url.URL:
		err = target.UnmarshalBinary([]byte(trimmed))
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(text))
	default:
		return setBasic(to, text)
	}
	if err != nil {
		return fmt.Errorf("not a valid %v", to.Type())
	}
	return nil
}

func setTime(target *time.Time, text string) (err error) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if *target, err = time.Parse(layout, text); err == nil {
			return nil
		}
	}
	return errors.New("want a date, time and offset, such as 2006-01-02T15:04:05Z")
}

func setBasic(to reflect.Value, text string) error {
	word := strings.ToLower(strings.TrimSpace(text))
	switch {
	case to.Kind() == reflect.String:
		to.SetString(text)
	case to.Kind() == reflect.Bool:
		value, known := booleans[word]
		if !known {
			return errors.New("want true or false")
		}
		to.SetBool(value)
	case to.CanFloat():
		value, err := strconv.ParseFloat(word, to.Type().Bits())
		if err != nil || math.IsNaN(value) {
			return errors.New("want a number")
		}
		to.SetFloat(value)
	case to.CanInt() || to.CanUint():
		return setInteger(to, word)
	default:
		return fmt.Errorf("a %v cannot be configured", to.Type())
	}
	return nil
}

var booleans = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true,
	"false": false, "no": false, "off": false, "0": false,
}

var (
	leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)
	// wholeNumber also admits 8080.0 and 1e6, as generated files write them.
	wholeNumber = regexp.MustCompile(`^[-+]?(0[xob][0-9a-f_]+|[0-9_]+(\.0+)?|[0-9]+(\.[0-9]+)?e\+?[0-9]{1,2})$`)
)

func setInteger(to reflect.Value, word string) error {
	if leadingZero.MatchString(word) {
		return errors.New("a leading zero is ambiguous; drop it, or write 0o for octal")
	}
	var number big.Rat
	if _, ok := number.SetString(wholeNumber.FindString(word)); !ok || !number.IsInt() {
		return errors.New("want a whole number")
	}
	switch n := number.Num(); {
	case to.CanInt() && n.IsInt64() && !to.OverflowInt(n.Int64()):
		to.SetInt(n.Int64())
	case to.CanUint() && n.IsUint64() && !to.OverflowUint(n.Uint64()):
		to.SetUint(n.Uint64())
	default:
		return fmt.Errorf("out of range for %v", to.Kind())
	}
	return nil
}
