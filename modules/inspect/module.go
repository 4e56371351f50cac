package inspect

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// Module serves the page and provides a *[Server]. An application has one. A
// taken address fails the start.
func Module(cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module(func(ctx context.Context, a *app.App, log *zap.Logger) (*Server, error) {
		return newServer(ctx, a, cfg, log)
	}))
}

// ModuleFrom is [Module] with settings taken from the application's C, which is
// therefore built first and closed last.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("inspect.ModuleFrom: the settings function is nil"))
	}
	return module(func(ctx context.Context, c C, a *app.App, log *zap.Logger) (*Server, error) {
		return newServer(ctx, a, settings(c), log)
	})
}

// The phase is just ahead of the probes', so that the page sees them close.
func module(constructor any) app.Option {
	return app.Module("inspect", app.Component(constructor, app.First(), app.InPhase(lifecycle.PhaseEarly-1)))
}
