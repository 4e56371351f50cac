// Package jsonl is the plugin for files with one JSON object on each line, such
// as {"code": "A", "amount": 12.5}.
package jsonl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/examples/batch/plugin"
)

// Module contributes the plugin.
var Module = app.Module("jsonl", app.Component(func() format { return format{} }, app.Into[plugin.Plugin]()))

type format struct{}

func (format) Name() string { return "jsonl" }

func (format) Parse(ctx context.Context, text string) (rows []plugin.Row, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		// Files that were joined have a byte order mark at each seam.
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" {
			continue
		}
		row, err := parseLine(line)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, errors.New("line 1: the file is empty")
	}
	return rows, nil
}

func parseLine(line string) (plugin.Row, error) {
	if line[0] != '{' {
		return plugin.Row{}, fmt.Errorf("want one JSON object on each line, found %.40q", line)
	}
	var entry struct{ Code, Amount scalar }
	if err := json.Unmarshal([]byte(line), &entry); err != nil {
		return plugin.Row{}, fmt.Errorf("want one JSON object on each line: %w", err)
	}
	return plugin.NewRow(entry.Code.text, entry.Amount.text, plugin.Point)
}

// A scalar is a string, or a number as it was written.
type scalar struct {
	text string
	seen bool
}

func (s *scalar) UnmarshalJSON(value []byte) error {
	if s.seen {
		return errors.New("a key is there twice")
	}
	s.seen = true
	switch value[0] {
	case '"', 'n':
		return json.Unmarshal(value, &s.text)
	case '{', '[', 't', 'f':
		return fmt.Errorf("%.40s is neither text nor a number", value)
	}
	s.text = string(value)
	return nil
}
