package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/ebb/ebb/examples/batch/plugin"
	"github.com/ebb/ebb/examples/batch/table"
)

//go:embed codes.csv
var builtInCodes []byte

// Codes gives each code its label, and an unknown code an empty one.
type Codes map[string]string

// LoadCodes reads codes.csv from the data folder, or else the built-in table.
func LoadCodes(data DataDir) (Codes, error) {
	path := data.Path("codes.csv")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = builtInCodes, nil
	}
	if err != nil {
		return nil, err
	}
	codes, err := parseCodes(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return codes, nil
}

func parseCodes(content []byte) (Codes, error) {
	text, err := plugin.Text(content)
	if err != nil {
		return nil, err
	}
	t, err := table.Open(text, "code", "label")
	if err != nil {
		return nil, err
	}
	codes := Codes{}
	return codes, t.Each(func(cells []string) error {
		code, label := cells[0], cells[1]
		if earlier, ok := codes[code]; ok && earlier != label {
			return fmt.Errorf("code %q already has the label %q", code, earlier)
		}
		codes[code] = label
		return nil
	})
}
