package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const tagName = "koanf"

var separators = strings.NewReplacer("_", "", "-", "")

func sameName(a, b string) bool {
	a = separators.Replace(a)
	return a != "" && strings.EqualFold(a, separators.Replace(b))
}

// A setting is a field that a key may name.
type setting struct {
	name string
	t    reflect.Type // behind any pointers
}

func (s setting) isSection() bool { return s.t.Kind() == reflect.Struct && !readsText(s.t) }

// settingsOf lists a struct's settings, with those of the structs that it embeds.
func settingsOf(t reflect.Type) (all []setting) {
	for field := range t.Fields() {
		tag, _, _ := strings.Cut(field.Tag.Get(tagName), ",")
		s := setting{cmp.Or(tag, field.Name), pointee(field.Type)}
		switch {
		case tag == "-":
		case s.isSection() && field.Anonymous && field.Type == s.t:
			all = append(all, settingsOf(s.t)...)
		case field.IsExported():
			all = append(all, s)
		}
	}
	return all
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// keysOf lists the dotted keys of a struct's settings. It does not follow a type
// into itself.
func keysOf(t reflect.Type, enclosing []reflect.Type) (keys []string) {
	enclosing = append(enclosing, t)
	for _, s := range settingsOf(t) {
		switch {
		case slices.Contains(enclosing, s.t):
		case s.isSection():
			for _, key := range keysOf(s.t, enclosing) {
				keys = append(keys, s.name+"."+key)
			}
		default:
			keys = append(keys, s.name)
		}
	}
	return keys
}

// pathStep matches a field's name, or an index, in a path such as Servers[0].Port.
var pathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// settingsAt lists the settings of the section at a path in t, if there is one.
func settingsAt(t reflect.Type, path string) []setting {
	for _, step := range pathStep.FindAllString(path, -1) {
		switch t.Kind() {
		case reflect.Slice, reflect.Array, reflect.Map:
			t = pointee(t.Elem())
		case reflect.Struct:
			all := settingsOf(t)
			i := slices.IndexFunc(all, func(s setting) bool { return sameName(s.name, step) })
			if i < 0 {
				return nil
			}
			t = all[i].t
		}
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return settingsOf(t)
}

// whyUnused explains a key that set none of its section's settings.
func whyUnused(key string, section []setting) string {
	var valid []string
	for _, s := range section {
		if sameName(key, s.name) {
			return "repeated key: another spelling of it is in the same section"
		}
		if kind := s.t.Kind(); kind != reflect.Func && kind != reflect.Chan && (kind != reflect.Interface || s.t.NumMethod() == 0) {
			valid = append(valid, snakeCase(s.name))
		}
	}
	if len(valid) == 0 {
		return "unknown key"
	}
	return fmt.Sprintf("unknown key; the keys here are %s", strings.Join(valid, ", "))
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)

func snakeCase(name string) string {
	return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}
