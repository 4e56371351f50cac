package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ebb/ebb/app"
)

// Format is a way to write an application down.
type Format string

// The formats. Each escapes names and error texts in its own way.
const (
	HTML    Format = "html"    // one page that needs no other file
	Text    Format = "text"    // a tree of modules, for a terminal
	JSON    Format = "json"    // everything that the page knows
	DOT     Format = "dot"     // the dependency graph, for Graphviz
	Mermaid Format = "mermaid" // the dependency graph, for Markdown
)

// Write writes g to w. It fails if w does, if the format is unknown, or if
// components have been removed from g or reordered.
func Write(w io.Writer, g app.Graph, format Format) error {
	e, err := format.exporter()
	if err != nil {
		return err
	}
	unknown := func(id int) bool { return id >= len(g.Components) }
	for i, c := range g.Components {
		if c.ID != i || slices.ContainsFunc(slices.Concat(c.DependsOn, c.Notifies, []int{c.Build.After, c.Start.After, c.Close.After}), unknown) {
			return errors.New("inspect: the graph's IDs are no longer indexes in its Components")
		}
	}
	return e.write(w, newSnapshot(g))
}

type exporter struct {
	contentType string
	write       func(io.Writer, *snapshot) error
}

func (f Format) exporter() (exporter, error) {
	const plain = "text/plain; charset=utf-8"
	switch f {
	case HTML:
		return exporter{"text/html; charset=utf-8", writePage}, nil
	case Text:
		return exporter{plain, writeText}, nil
	case JSON:
		return exporter{"application/json", writeJSON}, nil
	case DOT:
		return exporter{plain, dot.write}, nil
	case Mermaid:
		return exporter{plain, mermaid.write}, nil
	}
	return exporter{}, fmt.Errorf("inspect: unknown format %q; use html, text, json, dot or mermaid", string(f))
}

func writeJSON(w io.Writer, s *snapshot) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s)
}
