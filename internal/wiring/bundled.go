package wiring

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ebb/ebb/internal/signature"
)

// The user cannot edit a bundled module, so a message names their call of it,
// and advises only what can be done from there.

// bundle returns the name of the bundled module that registered e, if any.
func (e *Entry) bundle() string {
	name, _, _ := strings.Cut(e.Via, ".")
	return name
}

// take advises e to ask for the type that a hint has just named.
func (e *Entry) take() string {
	if e.Via != "" {
		return "use that type in the call of " + e.Via
	}
	return "take that"
}

// includedTwice reports whether rivals all come from one bundled module.
func includedTwice(rivals []*Offer) bool {
	bundle := rivals[0].Entry.bundle()
	return bundle != "" && !slices.ContainsFunc(rivals, func(o *Offer) bool { return o.Entry.bundle() != bundle })
}

// mistakeOnce is for what each function of a bundled module would repeat.
func (c *checker) mistakeOnce(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !c.said[text] {
		c.said[text] = true
		c.mistake("%s", text)
	}
}

// bundledProviders names the function that provides each public type of the
// bundled modules, which this package cannot import.
var bundledProviders = map[string]string{
	"*config.Live":        "config.Module",
	"*grpcserver.Drain":   "grpcserver.Module",
	"*grpcserver.Server":  "grpcserver.Module",
	"*health.Server":      "health.Module",
	"*httpserver.Server":  "httpserver.Module",
	"*inspect.Server":     "inspect.Module",
	"*pool.Pool":          "pool.Module",
	"pool.For":            "pool.ModuleFor",
	"*schedule.Scheduler": "schedule.Module",
	"*systemd.Sockets":    "systemd.Module",
}

// moduleToAdd returns a hint if a bundled module would provide t.
func moduleToAdd(t reflect.Type) []string {
	name, _, _ := strings.Cut(t.String(), "[")
	if provider := bundledProviders[name]; provider != "" && strings.HasPrefix(named(t).PkgPath(), signature.BundledPath) {
		return []string{"add " + provider + " to the application"}
	}
	return nil
}
