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
// are invoked. Each module has perModule of them; zero means no modules.
func service(n, perModule int) []fx.Option {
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
		})
		providers = append(providers, fx.Provide(build.Interface()))
	}
	options := []fx.Option{fx.NopLogger}
	if perModule == 0 {
		options = append(options, providers...)
	} else {
		for some := range slices.Chunk(providers, perModule) {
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
	for _, size := range []struct{ n, perModule int }{{100, 0}, {1000, 0}, {100, 5}, {1000, 5}} {
		options := service(size.n, size.perModule)
		timed := func(b *testing.B, run func(context.Context, []fx.Option) error) time.Duration {
			began := time.Now()
			if err := run(context.Background(), options); err != nil {
				b.Fatal(err)
			}
			return time.Since(began)
		}
		name := fmt.Sprintf("components=%d/perModule=%d/", size.n, size.perModule)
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
