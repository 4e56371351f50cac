package fxcompat_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
)

// service returns n components with a hook each, in a binary tree whose leaves
// are invoked. The shape is "flat", "annotated", or "modules" of five.
func service(n int, shape string) []fx.Option {
	typeOf := func(i int) reflect.Type { return reflect.PointerTo(reflect.ArrayOf(i, reflect.TypeFor[byte]())) }
	nothing := func(context.Context) error { return nil }
	var providers []fx.Option
	for i := range n {
		params := []reflect.Type{reflect.TypeFor[fx.Lifecycle]()}
		if i > 0 {
			params = append(params, typeOf((i-1)/2))
		}
		results := []reflect.Value{reflect.Zero(typeOf(i))}
		build := reflect.MakeFunc(reflect.FuncOf(params, []reflect.Type{typeOf(i)}, false), func(args []reflect.Value) []reflect.Value {
			args[0].Interface().(fx.Lifecycle).Append(fx.Hook{OnStart: nothing, OnStop: nothing})
			return results
		}).Interface()
		if shape == "annotated" {
			build = fx.Annotate(build, fx.ParamTags("", `optional:"true"`))
		}
		providers = append(providers, fx.Provide(build))
	}
	options := []fx.Option{fx.NopLogger}
	if shape != "modules" {
		options = append(options, providers...)
	} else {
		for some := range slices.Chunk(providers, 5) {
			options = append(options, fx.Module(fmt.Sprint("m", len(options)), some...))
		}
	}
	var leaves []any
	for i := n / 2; i < n; i++ {
		leaves = append(leaves, reflect.New(typeOf(i)).Interface())
	}
	return append(options, fx.Populate(leaves...))
}

func underFx(ctx context.Context, options []fx.Option) error {
	a := fx.New(options...)
	if err := a.Start(ctx); err != nil {
		return err
	}
	return a.Stop(ctx)
}

func underEbb(ctx context.Context, options []fx.Option) error {
	a := app.New(app.Fx(options...))
	if err := a.Start(ctx); err != nil {
		return err
	}
	return a.Close(ctx)
}

// BenchmarkFxApplication builds, starts and stops the same options under each.
// The ratio takes turns between the two, so that a busy machine slows both.
func BenchmarkFxApplication(b *testing.B) {
	for _, size := range []struct {
		n     int
		shape string
	}{{100, "flat"}, {1000, "flat"}, {100, "modules"}, {1000, "modules"}, {100, "annotated"}, {1000, "annotated"}} {
		options := service(size.n, size.shape)
		timed := func(b *testing.B, run func(context.Context, []fx.Option) error) time.Duration {
			began := time.Now()
			if err := run(context.Background(), options); err != nil {
				b.Fatal(err)
			}
			return time.Since(began)
		}
		name := fmt.Sprintf("%s/%d/", size.shape, size.n)
		b.Run(name+"fx", func(b *testing.B) {
			for b.Loop() {
				timed(b, underFx)
			}
		})
		b.Run(name+"ebb", func(b *testing.B) {
			for b.Loop() {
				timed(b, underEbb)
			}
		})
		b.Run(name+"ratio", func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				ratios = append(ratios, float64(timed(b, underEbb))/float64(timed(b, underFx)))
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "ebb/fx")
		})
	}
}

// BenchmarkMixedApplication shows what it costs to order hooks among ebb's own
// components, in the worst case: every function has the same name.
func BenchmarkMixedApplication(b *testing.B) {
	for _, n := range []int{100, 1000} {
		options := service(n, "flat")
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := cycle(app.Fx(options...), app.Provide(NewConfig)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
