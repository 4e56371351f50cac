package instance

import (
	"errors"
	"math"

	"github.com/ebb/ebb/app"
)

// Module holds the lock for the whole life of the application, App.Stop
// included. It waits for no holder to leave. An application may hold several.
func Module(cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module(func() (*held, error) { return acquire(cfg) }))
}

// ModuleFrom is [Module] with settings taken from the application's C. C and its
// dependencies are built before the lock is taken, so they should change nothing.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("instance.ModuleFrom: the settings function is nil"))
	}
	return module(func(c C) (*held, error) { return acquire(settings(c)) })
}

func module(constructor any) app.Option {
	return app.Module("instance", app.Component(constructor, app.Private(), app.First(), app.InPhase(math.MinInt)))
}
