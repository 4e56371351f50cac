package fxcompat_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/testkit"
)

func Open[T any](lc fx.Lifecycle) *T {
	lc.Append(fx.StopHook(func() error { return fmt.Errorf("%T failed", new(T)) }))
	return new(T)
}

func TestInstancesOfAGenericConstructorAreToldApart(t *testing.T) {
	err := cycle(app.Fx(fx.Provide(Open[Config], Open[DB], Open[Repo]), fx.Invoke(func(*Repo) {})))
	testkit.ErrorContains(t, err, "*fxcompat_test.Repo from fxcompat_test.Open[...](), hook at namesakes_test.go:")
}

// Every function here is made by reflection, so all have the same name. Each
// has a stop hook that fails with the key that the function gives.
func TestRandomNamesakesAreToldApart(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		named := func(i int) signature.Key { return signature.Key{Type: reflect.TypeFor[int](), Name: fmt.Sprint(i)} }
		group := func(i int) signature.Key {
			return signature.Key{Type: reflect.TypeFor[int](), Group: fmt.Sprint((i + 4) / 4)}
		}
		function := func(i int, inputs []signature.Input, outputs ...signature.Output) any {
			inputs = append(inputs, signature.Input{Key: named(r.IntN(i+1) - 1), Optional: true}, signature.Input{Key: group(i - 4), Soft: r.IntN(2) == 0})
			r.Shuffle(len(inputs), func(i, j int) { inputs[i], inputs[j] = inputs[j], inputs[i] })
			inputs = append(inputs, signature.Input{Key: signature.Key{Type: reflect.TypeFor[fx.Lifecycle]()}})
			return signature.Make(inputs, outputs, func(args []reflect.Value) ([]reflect.Value, error) {
				if len(outputs) > 0 {
					args[len(args)-1].Interface().(fx.Lifecycle).Append(fx.StopHook(func() error { return fmt.Errorf("%q", outputs[0].Name) }))
				}
				return slices.Repeat([]reflect.Value{reflect.ValueOf(0)}, len(outputs)), nil
			})
		}

		var modules [3][]fx.Option
		for i := range 16 {
			m := &modules[r.IntN(3)]
			*m = append(*m, fx.Provide(function(i, nil, signature.Output{Key: named(i)}, signature.Output{Key: group(i)})))
			switch m, input := &modules[r.IntN(3)], []signature.Input{{Key: named(i)}}; {
			case i == 15 || r.IntN(5) == 0:
				*m = append(*m, fx.Invoke(function(i, input)))
			case r.IntN(3) == 0:
				*m = append(*m, fx.Decorate(function(i, input, signature.Output{Key: named(i)})))
			}
		}
		err := cycle(app.Fx(fx.Module("m", modules[0]...), fx.Options(modules[1]...), fx.Module("m", modules[2]...)))
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if name := line[strings.LastIndex(line, " ")+1:]; !strings.Contains(line, " int[name="+name+"]") {
				t.Fatalf("seed %d: %s", seed, line)
			}
		}
		noPlumbing(t, err)
	}
}
