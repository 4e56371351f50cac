package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/knadh/koanf/v2"
)

func envPrefix(prefix string) string { return strings.TrimSuffix(prefix, "_") + "_" }

// applyEnv also returns the variables that have the prefix and match no field.
// They are no error, because others add some: Kubernetes does for each Service.
func applyEnv(prefix string, target any) (unknown []string, err error) {
	keys := keysOf(reflect.TypeOf(target).Elem(), nil)
	setBy := map[string]string{}
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		rest, ours := strings.CutPrefix(name, envPrefix(prefix))
		if !ours {
			continue
		}
		matches := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
			return !sameName(strings.ReplaceAll(key, ".", ""), rest)
		})
		switch {
		case len(matches) == 0:
			unknown = append(unknown, name)
		case len(matches) > 1:
			err = errors.Join(err, fmt.Errorf("%s: could mean %s; rename one with a tag", name, strings.Join(matches, " or ")))
		case setBy[matches[0]] != "":
			err = errors.Join(err, fmt.Errorf("%s: %s sets the same key", name, setBy[matches[0]]))
		default:
			setBy[matches[0]] = name
			values := koanf.New(".")
			err = errors.Join(err, values.Set(matches[0], value), decode(values, target, name, dialect{onlyText: true}))
		}
	}
	return unknown, err
}
