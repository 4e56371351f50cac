package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/v2"
)

// decode lays one layer of values over target. Each mistake is a line of the
// error, which begins with the layer's origin.
func decode(values *koanf.Koanf, target any, origin string, d dialect) error {
	const root = "root"
	err := values.UnmarshalWithConf("", target, koanf.UnmarshalConf{
		Tag: tagName,
		DecoderConfig: &mapstructure.DecoderConfig{
			DecodeHook:  mapstructure.DecodeHookFuncValue(d.convert),
			MatchName:   sameName,
			ErrorUnused: true,
			Squash:      true,
			RootName:    root,
		},
	})
	var lines []string
	for _, mistake := range mistakesIn(err) {
		path := strings.TrimPrefix(strings.TrimPrefix(mistake.Name(), root), ".")
		key, cause := asWritten(path, values), mistake.Unwrap().Error()
		unknown, isUnknown := strings.CutPrefix(cause, "has invalid keys: ")
		switch {
		case isUnknown:
			section := settingsAt(reflect.TypeOf(target).Elem(), path)
			for name := range strings.SplitSeq(unknown, ", ") {
				lines = append(lines, fmt.Sprintf("%s: %s: %s", origin, strings.TrimPrefix(key+"."+name, "."), whyUnused(name, section)))
			}
		case d.onlyText:
			lines = append(lines, fmt.Sprintf("%s: %s", origin, cause))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s: %s", origin, key, cause))
		}
	}
	switch {
	case err == nil:
		return nil
	case len(lines) == 0:
		return fmt.Errorf("%s: %w", origin, err)
	}
	slices.Sort(lines)
	return errors.New(strings.Join(lines, "\n"))
}

//nolint:errorlint // walks the tree itself
func mistakesIn(err error) (all []*mapstructure.DecodeError) {
	switch err := err.(type) {
	case *mapstructure.DecodeError:
		return append(all, err)
	case interface{ Unwrap() error }:
		return mistakesIn(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			all = append(all, mistakesIn(inner)...)
		}
	}
	return all
}

// asWritten turns a path of field names, such as Servers[0].ReadTimeout, into
// the keys that the user wrote.
func asWritten(path string, values *koanf.Koanf) string {
	var written string
	var node any = values.Raw()
	for path != "" {
		if inner, indexed := strings.CutPrefix(path, "["); indexed {
			index, rest, _ := strings.Cut(inner, "]")
			written, node, path = written+"["+index+"]", element(node, index), rest
			continue
		}
		path = strings.TrimPrefix(path, ".")
		end := strings.IndexAny(path+".", ".[")
		name := path[:end]
		section, _ := node.(map[string]any)
		for key := range section {
			if sameName(key, name) {
				name = key
			}
		}
		written, node, path = written+"."+name, section[name], path[end:]
	}
	return strings.TrimPrefix(written, ".")
}

func element(node any, index string) any {
	switch node := node.(type) {
	case map[string]any:
		return node[index]
	case []any:
		if i, err := strconv.Atoi(index); err == nil && i < len(node) {
			return node[i]
		}
	}
	return nil
}
