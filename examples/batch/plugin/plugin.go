// Package plugin is what a file format implements, and what formats share.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Plugin reads one format. Its module registers it with app.Into[Plugin]().
type Plugin interface {
	// Name is the last part of its URL, and the extension of its inbox files.
	Name() string

	// Parse returns all rows of a file, or an error with the line and the cause.
	// The same text must give the same rows, because a job may be resumed.
	// It gives up when ctx ends, so that a large file does not hold up a close.
	Parse(ctx context.Context, text string) ([]Row, error)
}

// A Row is one entry of a file.
type Row struct {
	Code   string
	Amount string // a decimal in its shortest form, such as -1234.5
}

// NewRow checks a code and an amount as they were written.
func NewRow(code, amount string, mark DecimalMark) (Row, error) {
	code = strings.TrimSpace(code)
	switch {
	case code == "":
		return Row{}, errors.New("the code is missing")
	case strings.ContainsFunc(code, unicode.IsControl):
		return Row{}, fmt.Errorf("code %.40q has a control character", code)
	}
	decimal, err := parseAmount(strings.TrimSpace(amount), mark)
	return Row{code, decimal}, err
}

// Text returns a file as UTF-8 with no byte order mark and with Unix line ends.
func Text(content []byte) (string, error) {
	content, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", err
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(content))
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d: not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return text, nil
}
