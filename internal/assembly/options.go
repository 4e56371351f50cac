package assembly

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"go.uber.org/dig"
	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
)

// runFx has fx build the values. Its Start and Stop are never called.
func (a *Assembly) runFx() error {
	if len(a.Fx) == 0 {
		return a.explain(fx.New(a.options(nil)...).Err())
	}
	defer a.adoptFxHooks(a.adoptLateFxHooks)

	// fx's dry run and its registering of providers take about as long as each
	// other, so they run side by side, with a gate before the first constructor.
	var (
		dryRun  *step.Call
		mistake error
	)
	options := a.options(func() {
		select {
		case <-dryRun.Done():
		case <-a.ctx.Done():
			a.exitIfAborted()
		}
		if mistake != nil {
			a.resolver.Exit(refused{wiring.Mistakes{mistake}})
		}
		a.resolver.Relabel(step.Label{Action: "build", Subject: "the logger in fx.WithLogger"})
	})
	var found error
	dryRun = step.Go(a.ctx, step.Label{Action: "check", Subject: "the options in app.Fx"},
		func(context.Context) error { found = fxbridge.Validate(options); return nil },
		func(crash error, _ bool) { mistake = cmp.Or(crash, found) })
	return a.explain(fx.New(options...).Err())
}

// explain returns the error of the function that failed, without fx's account
// of the way there. The resolver's label names that function.
func (a *Assembly) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case a.failure != nil:
		return a.failure
	}
	cause := dig.RootCause(err)
	if _, digs := cause.(dig.Error); digs { //nolint:errorlint // RootCause has unwrapped it
		return fxbridge.Reword(err)
	}
	return cause
}

// options returns everything that fx is given. With fx options of the user's,
// gate is called before any of their functions.
func (a *Assembly) options(gate func()) []fx.Option {
	providers, decorators := a.functions()
	if len(a.Fx) == 0 {
		return []fx.Option{
			fx.NopLogger,
			fx.Provide(providers...),
			fx.Decorate(decorators...),
			fx.Invoke(append(a.firstStages(), a.lastStage(nil))...),
		}
	}

	type gatePassed token
	before := []fx.Option{
		// Of several loggers the last wins, which is the user's.
		fx.WithLogger(func() fxevent.Logger { return fxbridge.NoLogger{} }),
		fx.Provide(func() gatePassed { gate(); return gatePassed{} }),
		fx.Decorate(append(decorators,
			func(_ gatePassed, user fxevent.Logger) fxevent.Logger { return a.observe(user) },
			func() (fx.Lifecycle, fx.Shutdowner) { a.enterOwnFunction(); return &a.fx.lifecycle, a.Shutdowner },
		)...),
	}
	if len(a.byEntry) == 0 {
		return append(before, a.Fx...)
	}

	// Modules' invokes run before the root's, and the first module's before all.
	finished := []signature.Output{{Key: signature.Key{Type: reflect.TypeFor[token]()}}}
	own := fx.Module(fxbridge.ModuleName,
		fx.Provide(append(providers, a.lastStage(finished))...),
		fx.Invoke(a.firstStages()...),
	)
	return slices.Concat(before, []fx.Option{own}, a.Fx, []fx.Option{fx.Invoke(func(token) {})})
}
