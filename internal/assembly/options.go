package assembly

import (
	"reflect"
	"slices"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
)

// runFx has fx build the values. Its Start and Stop are never called.
func (a *Assembly) runFx() error {
	options := a.options()
	if len(a.Fx) > 0 {
		survey := fxbridge.NewSurvey(options)
		if mistake := survey.Check(options); mistake != nil {
			return refused{wiring.Mistakes{mistake}}
		}
		a.fx.forecast = survey.Forecast()
		a.prepareFxEdges(survey)
		defer a.adoptFxHooks(a.adoptLateFxHooks)
	}
	return a.explain(fx.New(options...).Err())
}

// explain returns the error of the function that failed. The resolver's label
// names that function.
func (a *Assembly) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case a.failure != nil:
		return a.failure
	}
	return fxbridge.Cause(err)
}

// options returns everything that fx is given.
func (a *Assembly) options() []fx.Option {
	if len(a.Fx) == 0 {
		return a.optionsAlone()
	}
	providers, decorators := a.functions()

	options := a.Fx
	if len(a.byEntry) > 0 {
		// Modules' invokes run before the root's, and the first module's before all.
		finished := []signature.Output{{Key: signature.Key{Type: reflect.TypeFor[token]()}}}
		own := fx.Module(fxbridge.ModuleName,
			fx.Provide(append(providers, a.lastStage(finished))...),
			fx.Invoke(a.firstStages()...),
		)
		options = slices.Concat([]fx.Option{own}, a.Fx, []fx.Option{fx.Decorate(decorators...), fx.Invoke(func(token) {})})
	}
	return fxbridge.Nest(options, fxbridge.StandIns{
		Lifecycle:  &a.fx.lifecycle,
		Shutdowner: a.Shutdowner,
		Follow:     a.followFx,
		Log:        a.FxLog,
	})
}
