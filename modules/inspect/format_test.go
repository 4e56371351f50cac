package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/inspect"
	"github.com/ebb/ebb/modules/internal/servingtest"
)

func TestEachFormatEscapesNamesAndErrors(t *testing.T) {
	const awkward = "<b>&\"]\n%%{x}\x1b[2J\\"
	a := servingtest.New(t, app.Module(awkward, app.Provide(func() (int, error) { return 0, errors.New(awkward) })))
	testkit.ErrorContains(t, a.Start(t.Context()), awkward)
	g := a.Graph()

	expectText(t, export(t, g, inspect.DOT), `label="<b>&amp;\"]\\n%%{x}\\x1b[2J\\"`+"\n")
	expectText(t, export(t, g, inspect.Mermaid), `["#60;b#62;#38;#34;#93;#92;n#37;#37;#123;x#125;#92;x1b#91;2J#92;"]`+"\n")
	if text := export(t, g, inspect.Text); strings.Contains(text, "\x1b") || !strings.Contains(text, `module <b>&"]\n%%{x}\x1b[2J\`+"\n") {
		t.Errorf("text:\n%q", text)
	}
	if page := export(t, g, inspect.HTML); strings.Contains(page, "<b>&") || !strings.Contains(page, "&lt;b&gt;&amp;&#34;]") {
		t.Errorf("page:\n%s", page)
	}
	if e := decode(t, export(t, g, inspect.JSON)); e.Components[0].Module != awkward || len(e.Errors) != 1 || !strings.HasSuffix(e.Errors[0], awkward) {
		t.Errorf("JSON: %+v", e)
	}
}

func TestNoFormatShowsValuesOrStacks(t *testing.T) {
	type settings struct{ Password string }
	secret := settings{"hunter2"}
	closedBy := func(cleanup func() error) app.Option {
		return app.Provide(func(settings) (int, func() error) { return 0, cleanup })
	}
	hang := make(chan chan struct{}, 1)
	for name, c := range map[string]struct {
		option app.Option
		want   string
	}{
		"panic in a constructor": {app.Provide(func(s settings) int { panic(s) }), "panic (its value"},
		"panic of several lines": {closedBy(func() error { panic("one\n\ngoroutine 1 [running]:\n" + secret.Password) }), "panic (its value"},
		"panic beside an error": {
			app.Provide(func() (int, func()) { return 0, func() { panic(secret) } }, func(int) (uint, func() error) {
				return 0, func() error { return errors.New("disk full") }
			}), "disk full",
		},
		"panic that fx recovered": {app.Fx(fx.RecoverFromPanics(), fx.Invoke(func(s settings) { panic(s) })), "panic (its value"},
		"stack in an error":       {closedBy(func() error { return fmt.Errorf("disk full\n%s", debug.Stack()) }), "disk full (its stack"},
		"hang":                    {closedBy(func() error { release := make(chan struct{}); hang <- release; <-release; return nil }), "given up on after"},
		"value as a constructor":  {app.Provide(secret), "wiring mistake"},
		"value given to fx":       {app.Fx(fx.Provide(secret)), "before anything was built"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := servingtest.New(t, app.Supply(secret), c.option)
				if errors.Join(a.Start(t.Context()), a.Close(t.Context())) == nil {
					t.Fatal("nothing failed")
				}
				g := a.Graph()
				if len(hang) > 0 {
					close(<-hang)
				}
				expectText(t, export(t, g, inspect.Text), c.want)
				for _, format := range formats {
					text := export(t, g, format)
					for _, hidden := range []string{secret.Password, "[running", "(0x", "+0x"} {
						if strings.Contains(text, hidden) {
							t.Errorf("%s shows %q:\n%s", format, hidden, text)
						}
					}
				}
			})
		})
	}
}

func TestAnEmptyApplicationHasEveryFormatInEveryState(t *testing.T) {
	a := servingtest.New(t)
	for _, next := range []func(context.Context) error{a.Start, a.Stop, a.Close, a.Close} {
		for _, format := range formats {
			if export(t, a.Graph(), format) == "" {
				t.Errorf("%s is empty when %v", format, a.State())
			}
		}
		testkit.NoError(t, next(t.Context()))
	}
}

func TestWriteFails(t *testing.T) {
	g := app.New(uneven).Graph()
	testkit.ErrorContains(t, inspect.Write(io.Discard, g, "yaml"), `unknown format "yaml"`)

	closed, err := os.CreateTemp(t.TempDir(), "")
	testkit.NoError(t, errors.Join(err, closed.Close()))
	for _, format := range formats {
		if err := inspect.Write(closed, g, format); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s to a closed file: %v", format, err)
		}
	}

	g.Components = slices.Delete(g.Components, 0, 1)
	testkit.ErrorContains(t, inspect.Write(io.Discard, g, inspect.Text), "no longer indexes")
}
