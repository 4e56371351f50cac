package assembly

import (
	"reflect"
	"slices"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
)

// optionsAlone returns what fx is given when there are no fx options.
//
// dig searches each scope that it invokes in for cycles, in quadratic time, and
// the plan is known to have none. So the providers are private to a module in
// which nothing is invoked, and the root asks for one token for each stage.
func (a *Assembly) optionsAlone() []fx.Option {
	providers, decorators := a.functions()
	var tokens []signature.Input
	nextToken := func() []signature.Output {
		key := tokenKey(2*len(a.byEntry) + len(tokens))
		tokens = append(tokens, signature.Input{Key: key})
		return []signature.Output{{Key: key}}
	}
	stages := append(a.firstStagesGiving(nextToken), a.lastStage(nextToken()))
	inOrder := signature.Make(tokens, nil, func([]reflect.Value) ([]reflect.Value, error) { return nil, nil })
	return []fx.Option{
		fx.NopLogger,
		fx.Module(fxbridge.ModuleName, provide(slices.Concat(providers, []any{fx.Private})), fx.Provide(stages...), fx.Decorate(decorators...)),
		fx.Invoke(inOrder),
	}
}

// provide is fx.Provide on a goroutine with an almost empty stack, since fx
// formats its caller's stack again for every constructor.
func provide(constructors []any) fx.Option {
	option := make(chan fx.Option)
	go func() { option <- fx.Provide(constructors...) }()
	return <-option
}
