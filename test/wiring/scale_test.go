package wiring_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
)

// nth returns as many distinct types as are asked for.
func nth(i int) reflect.Type { return reflect.ArrayOf(i, reflect.TypeFor[struct{}]()) }

// link returns a constructor of out that is never called.
func link(out reflect.Type, in ...reflect.Type) any {
	return reflect.MakeFunc(reflect.FuncOf(in, []reflect.Type{out}, false), nil).Interface()
}

func groupOf(i int) string { return fmt.Sprintf(`group:"g%d"`, i) }

// shapes give the i-th option of n. All but the first two are mistakes.
var shapes = map[string]func(i, n int) app.Option{
	"valid": func(i, _ int) app.Option {
		return app.Provide(link(nth(i), []reflect.Type{nth(i / 2), nth(i / 3)}[:min(i, 2)]...))
	},
	"valid overrides": func(i, _ int) app.Option {
		return both(app.Component(link(nth(i)), app.Default()), app.Override(link(nth(i))))
	},
	"missing":    func(i, _ int) app.Option { return app.Provide(link(nth(i), reflect.PointerTo(nth(i+1)))) },
	"interface":  func(i, _ int) app.Option { return app.Provide(link(nth(i), reflect.TypeFor[Sender]())) },
	"duplicates": func(i, _ int) app.Option { return app.Provide(link(nth(i / 2))) },
	"one type":   func(int, int) app.Option { return app.Provide(NewConfig) },
	"ambiguous":  func(int, int) app.Option { return both(app.Component(NewConfig, app.Into[any]()), app.Invoke(OpenDB)) },
	"private": func(i, _ int) app.Option {
		return both(app.Module(fmt.Sprint(i), app.Component(NewConfig, app.Private())), app.Invoke(OpenDB))
	},
	"cycles":    func(i, n int) app.Option { return app.Provide(link(nth(i), nth((i+1)%n), nth(0))) },
	"overrides": func(i, n int) app.Option { return both(app.Provide(link(nth(i))), app.Override(link(nth(n+i)))) },
	"groups": func(i, _ int) app.Option {
		return both(app.Provide(fx.Annotate(link(nth(i)), fx.ResultTags(groupOf(i)))),
			app.Invoke(fx.Annotate(link(nth(0), reflect.SliceOf(nth(i))), fx.ParamTags(groupOf(-i-1)))))
	},
}

func shaped(name string, n int) app.Option {
	opts := make([]app.Option, n)
	for i := range opts {
		opts[i] = shapes[name](i, n)
	}
	return both(opts...)
}

func TestReportGrowsWithTheWiringAndNoFaster(t *testing.T) {
	for name := range shapes {
		measure := func(n int) (allocations float64, length int) {
			opt := shaped(name, n)
			return testing.AllocsPerRun(1, func() {
				err := app.Validate(opt)
				if valid := strings.HasPrefix(name, "valid"); valid != (err == nil) {
					t.Fatalf("%s: got %.300v", name, err)
				} else if !valid {
					length = len(err.Error())
				}
			}), length
		}
		few, short := measure(200)
		if many, long := measure(800); many > 5*few || long > 5*short {
			t.Errorf("%s: four times the wiring took %v allocations for %v, and %d bytes of text for %d", name, many, few, long, short)
		}
	}
}

func TestLongCycleIsShortened(t *testing.T) {
	ring := make([]any, 100)
	for i := range ring {
		ring[i] = link(nth(i), nth((i+1)%len(ring)))
	}
	if text := fmt.Sprint(app.Validate(app.Provide(ring...))); !strings.Contains(text, "80 more functions") || strings.Count(text, "needs") != 20 {
		t.Error(text)
	}
}

func BenchmarkValidate(b *testing.B) {
	for name := range shapes {
		for _, n := range []int{1000, 10000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				opt := shaped(name, n)
				b.ReportAllocs()
				for b.Loop() {
					_ = app.Validate(opt)
				}
			})
		}
	}
}
