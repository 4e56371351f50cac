package main

import (
	"context"
	"log/slog"
	"reflect"
	"strconv"

	"github.com/cilium/hive"
	"github.com/cilium/hive/cell"
	"github.com/samber/do/v2"
	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// container prepares the user's functions, which a real program would have had
// compiled, and returns what is timed. None of the containers logs.
type container func(*work) launch

// launch makes the options, wires, builds and starts.
type launch func(context.Context) (closeIt func(context.Context) error, err error)

func (w *work) withFxHooks() []any {
	if w.style == bare {
		return w.constructors(nil, nil)
	}
	return w.constructors(reflect.TypeFor[fx.Lifecycle](), func(lc reflect.Value, in instance) {
		lc.Interface().(fx.Lifecycle).Append(fx.Hook{OnStart: in.Start, OnStop: in.Stop})
	})
}

func onEbb(w *work) launch {
	constructors := w.withFxHooks()
	if w.style != hooks {
		constructors = w.constructors(nil, nil)
		for i, blocking := range w.constructors(reflect.TypeFor[context.Context](), nil) {
			if w.components[i].build > 0 {
				constructors[i] = blocking
			}
		}
	}
	modules := w.modules(constructors)
	return launchEbb(func() (opts []app.Option) {
		switch {
		case w.components[0].phase != 0:
			for i, constructor := range constructors {
				opts = append(opts, app.Component(constructor, app.InPhase(lifecycle.Phase(w.components[i].phase))))
			}
		case w.perModule == 0:
			opts = append(opts, app.Provide(constructors...))
		default:
			for _, m := range modules {
				opts = append(opts, app.Module(m.name, app.Provide(m.constructors...), app.Invoke(m.invoke)))
			}
		}
		return opts
	})
}

func launchEbb(options func() []app.Option) launch {
	return func(ctx context.Context) (func(context.Context) error, error) {
		a := app.New(append(options(), app.WithLogger(zap.NewNop()))...)
		return a.Close, a.Start(ctx)
	}
}

func fxOptions(modules []module) []fx.Option {
	opts := []fx.Option{fx.NopLogger}
	for _, m := range modules {
		if m.name == "" {
			opts = append(opts, fx.Provide(m.constructors...), fx.Invoke(m.invoke))
		} else {
			opts = append(opts, fx.Module(m.name, fx.Provide(m.constructors...), fx.Invoke(m.invoke)))
		}
	}
	return opts
}

func onFx(w *work) launch {
	modules := w.modules(w.withFxHooks())
	return func(ctx context.Context) (func(context.Context) error, error) {
		a := fx.New(fxOptions(modules)...)
		return a.Stop, a.Start(ctx)
	}
}

func onFxInsideEbb(w *work) launch {
	modules := w.modules(w.withFxHooks())
	return launchEbb(func() []app.Option { return []app.Option{app.Fx(fxOptions(modules)...)} })
}

func onHive(w *work) launch {
	constructors := w.constructors(nil, nil)
	if w.style != bare {
		constructors = w.constructors(reflect.TypeFor[cell.Lifecycle](), func(lc reflect.Value, in instance) {
			lc.Interface().(cell.Lifecycle).Append(cell.Hook{
				OnStart: func(ctx cell.HookContext) error { return in.Start(ctx) },
				OnStop:  func(ctx cell.HookContext) error { return in.Stop(ctx) },
			})
		})
	}
	modules, log := w.modules(constructors), slog.New(slog.DiscardHandler)
	return func(ctx context.Context) (func(context.Context) error, error) {
		var cells []cell.Cell
		for _, m := range modules {
			if m.name == "" {
				cells = append(cells, cell.Provide(m.constructors...), cell.Invoke(m.invoke))
			} else {
				cells = append(cells, cell.Module(m.name, m.name, cell.Provide(m.constructors...), cell.Invoke(m.invoke)))
			}
		}
		h := hive.New(cells...)
		return func(ctx context.Context) error { return h.Stop(log, ctx) }, h.Start(log, ctx)
	}
}

// doService is closed by do's convention. do has no start step, so its
// provider does the starting; and it finds services by name, even typed ones.
type doService struct{ in instance }

func (s *doService) Shutdown(ctx context.Context) error { return s.in.Stop(ctx) }

func onDo(w *work) launch {
	names, sinks := make([]string, len(w.components)), w.sinks()
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	return func(ctx context.Context) (func(context.Context) error, error) {
		root := do.New()
		need := func(injector do.Injector, components []int) error {
			for _, i := range components {
				if _, err := do.InvokeNamed[any](injector, names[i]); err != nil {
					return err
				}
			}
			return nil
		}
		for i, c := range w.components {
			do.ProvideNamed(root, names[i], func(injector do.Injector) (any, error) {
				if err := need(injector, c.uses); err != nil {
					return nil, err
				}
				in := w.build(i)
				if w.style == bare {
					return new(int), nil
				}
				return &doService{in}, in.Start(ctx)
			})
		}
		return func(ctx context.Context) error {
			if report := root.ShutdownWithContext(ctx); !report.Succeed {
				return report
			}
			return nil
		}, need(root, sinks)
	}
}
