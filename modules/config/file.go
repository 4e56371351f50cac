package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/knadh/koanf/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const sizeLimit = 4 << 20

func applyFile(path string, target any) error {
	format, err := formatOf(path)
	if err != nil {
		return err
	}
	values := koanf.New(".")
	if err := values.Load(file{path, format}, nil); err != nil {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	return decode(values, target, path, format.dialect)
}

// file is a koanf.Provider. koanf's own parsers lose the spelling of numbers and
// quote the file in their errors.
type file struct {
	path   string
	format format
}

func (f file) Read() (map[string]any, error) {
	text, err := f.ReadBytes()
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return nil, err
	}
	values, err := f.format.parse(text)
	if err != nil {
		return nil, withHint(err, text)
	}
	return values, nil
}

// ReadBytes returns UTF-8 with no byte order mark and with Unix line ends.
func (f file) ReadBytes() ([]byte, error) {
	r, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), sizeLimit+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > sizeLimit:
		return nil, fmt.Errorf("larger than the limit of %d MiB", sizeLimit>>20)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, errors.New("not UTF-8 text; save it as UTF-8")
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}
