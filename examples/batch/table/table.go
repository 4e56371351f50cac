// Package table reads named columns from CSV as people and spreadsheets save it:
// with any common separator, titles above the header, other columns, and blank rows.
package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// headerWithin is how many lines are searched for the header, from the first that is not empty.
const headerWithin = 20

// A Table is a file whose header has been found.
type Table struct {
	Separator rune

	header     []string // up to its last name
	headerLine int
	columns    []int // of the wanted names
	body       string
}

// Open finds the header: the first line that has all the names, in any order and case.
func Open(text string, names ...string) (*Table, error) {
	rest := strings.TrimLeft(text, "\n")
	first := 1 + len(text) - len(rest)
	lines := strings.SplitN(rest, "\n", headerWithin+1)
	for i, line := range lines[:min(len(lines), headerWithin)] {
		for _, separator := range ",;\t|" {
			t := &Table{Separator: separator, headerLine: first + i}
			if !t.matchHeader(line, names) {
				continue
			}
			t.body = strings.Join(lines[i+1:], "\n")
			return t, t.checkHeader(lines[:i])
		}
	}
	return nil, fmt.Errorf("line %d: want the header %s, found %.40q", first, strings.Join(names, ","), lines[0])
}

func (t *Table) matchHeader(line string, names []string) bool {
	t.header = t.cells(strings.ToLower(line))
	for _, name := range names {
		t.columns = append(t.columns, slices.Index(t.header, name))
	}
	return !slices.Contains(t.columns, -1)
}

var number = regexp.MustCompile(`^[-+]?[\d.,]+$`)

// checkHeader refuses what would lose data: a column that is there twice, or a
// title that is really a row.
func (t *Table) checkHeader(titles []string) error {
	for _, column := range t.columns {
		if slices.Contains(t.header[column+1:], t.header[column]) {
			return fmt.Errorf("line %d: two columns are named %s", t.headerLine, t.header[column])
		}
	}
	for i, title := range titles {
		if cells := t.pick(t.cells(title)); !slices.Contains(cells, "") && slices.ContainsFunc(cells, number.MatchString) {
			return fmt.Errorf("line %d: a row above the header, which is on line %d", t.headerLine-len(titles)+i, t.headerLine)
		}
	}
	return nil
}

// Each calls visit with the wanted cells of each row, trimmed. It stops at the
// first error, to which it adds the line.
func (t *Table) Each(visit func(cells []string) error) error {
	for reader := t.reader(t.body); ; {
		record, err := reader.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w", t.headerLine+parseErr.StartLine, parseErr.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch record = trim(record); {
		case len(record) == 0 || slices.EqualFunc(record, t.header, strings.EqualFold): // as in joined files
		case len(record) > len(t.header):
			err = fmt.Errorf("%d values under %d columns; put a value that has a %q in quotes", len(record), len(t.header), t.Separator)
		default:
			err = visit(t.pick(record))
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return fmt.Errorf("line %d: %w", t.headerLine+line, err)
		}
	}
}

func (t *Table) reader(text string) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = t.Separator, -1
	reader.TrimLeadingSpace = t.Separator != '\t' // or empty cells would vanish
	return reader
}

// cells returns none for a line that is not CSV.
func (t *Table) cells(line string) []string {
	record, err := t.reader(line).Read()
	if err != nil {
		return nil
	}
	return trim(record)
}

func (t *Table) pick(record []string) []string {
	cells := make([]string, len(t.columns))
	for i, column := range t.columns {
		if column < len(record) {
			cells[i] = record[column]
		}
	}
	return cells
}

// trim drops the blanks around each cell, and the empty cells at the end.
func trim(record []string) []string {
	length := 0
	for i, cell := range record {
		record[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		if record[i] != "" {
			length = i + 1
		}
	}
	return record[:length]
}
