// Package csv is the plugin for tables with the columns code and amount.
package csv

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"regexp"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/examples/batch/plugin"
	"github.com/ebb/ebb/examples/batch/table"
)

// Module contributes the plugin.
var Module = app.Module("csv", app.Component(func() format { return format{} }, app.Into[plugin.Plugin]()))

type format struct{}

func (format) Name() string { return "csv" }

func (format) Parse(ctx context.Context, text string) (rows []plugin.Row, err error) {
	t, err := table.Open(text, "code", "amount")
	if err != nil {
		return nil, err
	}
	mark := plugin.Unknown
	if t.Separator == ',' {
		mark = plugin.Point
	}
	var sum, amount big.Rat
	err = t.Each(func(cells []string) error {
		row, err := plugin.NewRow(cells[0], cells[1], mark)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		amount.SetString(row.Amount)
		if !totalLabel.MatchString(row.Code) {
			rows = append(rows, row)
			sum.Add(&sum, &amount)
		} else if amount.Cmp(&sum) != 0 {
			return fmt.Errorf("%q is not the sum of the rows above it; remove the line, or use another code", row.Code)
		}
		return nil
	})
	return rows, err
}

// totalLabel marks the line that a spreadsheet adds below the data. Storing it
// would count every amount twice.
var totalLabel = regexp.MustCompile(`(?i)^(grand |sub-?)?totals?:?$`)
