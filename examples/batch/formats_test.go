package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/examples/batch/plugin"
	"github.com/ebb/ebb/examples/batch/plugin/csv"
	"github.com/ebb/ebb/examples/batch/plugin/jsonl"
	"github.com/ebb/ebb/internal/testkit"
)

func parser(t *testing.T) func(format, content string) (string, error) {
	plugins := apptest.Get[Plugins](apptest.Start(t, csv.Module, jsonl.Module, app.Provide(NewPlugins)))
	return func(format, content string) (string, error) {
		text, err := plugin.Text([]byte(content))
		if err != nil {
			return "", err
		}
		rows, err := plugins[format].Parse(t.Context(), text)
		return fmt.Sprint(rows), err
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	parse := parser(t)
	for format, files := range map[string][]string{
		"csv": {
			"code,amount\nCafé,1234.5\n007,-2\n",
			strings.Repeat("\n", 30) + "code,amount\nCafé,1234.5\n007,-2",
			"sep=;\nCode;Amount\nCafé;1.234,50\n007;-2",
			"Sales, May\n\namount\tnote\tcode\t\n1,234.5\t\tCafé\t\n\t\t\t\n(2)\tx\t007\t\n",
			" code , \"amount\"\nCafé , \"1234.5\"\ncode,amount\n007\u00a0,\u22122\n",
			",code,amount\n0,Café,1234.5\n1,007,-2\n,Total,1232.50\n",
		},
		"jsonl": {
			`{"code":"Café","amount":1234.5}` + "\n" + `{"code":"007","amount":-2}` + "\n",
			"\n" + `{"Amount": "1234.50", "Code": "Caf\u00e9", "note": {}}` + "\n\n\ufeff" + `{"code":"007","amount":-2e0}`,
		},
	} {
		for _, file := range files {
			utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
			for _, saved := range []string{file, utf16, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"), strings.ReplaceAll(file, "\n", "\r")} {
				if got, err := parse(format, saved); err != nil || got != "[{Café 1234.5} {007 -2}]" {
					t.Errorf("%q: got %s, %v", saved, got, err)
				}
			}
		}
	}
}

func TestParsingGivesUpWhenItsContextEnds(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, format := range apptest.Get[Plugins](apptest.Start(t, csv.Module, jsonl.Module, app.Provide(NewPlugins))) {
		_, err := format.Parse(ended, numbered(name, "A", 2))
		testkit.ErrorContains(t, err, context.Canceled.Error())
	}
}

func TestAmounts(t *testing.T) {
	for written, want := range map[string]string{
		"010": "10", "+.50": "0.5", "1.234": "1.234", "0,125": "0.125", "1,5": "1.5", "1,234,567": "1234567", "1.234.567": "1234567",
		"1 234,5": "1234.5", "1'234.5": "1234.5", "12,34,567.8": "1234567.8", "7-": "-7", "-0": "0", "1.5E-3": "0.0015",
		"1,234": "", "1,2,3": "", "1 2": "", "0x10": "", "1/2": "", "1e999": "", "NaN": "", "$5": "", "-": "", "(-1)": "",
	} {
		if row, err := plugin.NewRow("A", written, plugin.Point); row.Amount != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", written, row.Amount, err, want)
		}
	}
}

func TestMalformedFilesNameTheLineAndTheCause(t *testing.T) {
	parse := parser(t)
	for _, c := range []struct{ format, content, want string }{
		{"csv", "", "line 1: want the header code,amount"},
		{"csv", "A,1\nB,2", `line 1: want the header code,amount, found "A,1"`},
		{"csv", "A,1\ncode,amount\nB,2", "line 1: a row above the header"},
		{"csv", "\n\nA,1\ncode,amount", "line 3: a row above the header, which is on line 4"},
		{"csv", "\n\nA,1", `line 3: want the header code,amount, found "A,1"`},
		{"csv", "code,amount,amount\nA,1,2", "line 1: two columns are named amount"},
		{"csv", "Title\ncode,amount\n\nA", "line 4: the amount is missing"},
		{"csv", "code,amount\n,1", "line 2: the code is missing"},
		{"csv", "code,amount,\nA,1,50", "line 2: 3 values under 2 columns"},
		{"csv", "code,amount\nA,1\n\"B,2\nC,3", `line 3: extraneous or missing "`},
		{"csv", "code;amount\nA;1.500", `line 2: amount "1.500" could be 1500 or a fraction`},
		{"csv", "code,amount\nA,1\nTotal,2", `line 3: "Total" is not the sum`},
		{"csv", "code,amount\nCaf\xe9,1", "line 2: not UTF-8"},
		{"csv", "code,amount\n\x1b[1mA,1", "line 2: code \"\\x1b[1mA\" has a control character"},
		{"jsonl", "\n", "line 1: the file is empty"},
		{"jsonl", "[]", "line 1: want one JSON object on each line"},
		{"jsonl", `{"code":"A","amount":1}` + "\n\n" + `{"code":"A","amo`, "line 3: want one JSON object on each line: unexpected end"},
		{"jsonl", `{"code":"A","amount":1}{"code":"B","amount":2}`, "line 1: want one JSON object on each line"},
		{"jsonl", `{"code":"A","amount":null}`, "line 1: the amount is missing"},
		{"jsonl", `{"code":"A","amount":1,"amount":2}`, "a key is there twice"},
		{"jsonl", `{"code":true,"amount":1}`, "true is neither text nor a number"},
	} {
		_, err := parse(c.format, c.content)
		testkit.ErrorContains(t, err, c.want)
	}
}
