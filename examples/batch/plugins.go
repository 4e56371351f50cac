package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/examples/batch/plugin"
)

// Plugins holds the file formats by name.
type Plugins map[string]plugin.Plugin

// NewPlugins collects what the plugin modules contribute.
func NewPlugins(all app.All[plugin.Plugin]) (Plugins, error) {
	plugins := Plugins{}
	for _, p := range all {
		if plugins[p.Name()] != nil {
			return nil, fmt.Errorf("two plugins are named %q", p.Name())
		}
		plugins[p.Name()] = p
	}
	return plugins, nil
}

// Find returns the named plugin, or an error that lists the others.
func (p Plugins) Find(name string) (plugin.Plugin, error) {
	if p[name] == nil {
		return nil, fmt.Errorf("no plugin is named %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(p)), ", "))
	}
	return p[name], nil
}
