package health

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/lifecycle"
)

// Module provides the admin *[Server]. An application has one.
func Module(cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module(func(routes app.All[*route], log *zap.Logger) (*Server, error) {
		return newServer(cfg, routes, log)
	}))
}

// ModuleFrom is [Module] with settings taken from the application's C, which is
// therefore built first and closed last.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("health.ModuleFrom: the settings function is nil"))
	}
	return module(func(c C, routes app.All[*route], log *zap.Logger) (*Server, error) {
		return newServer(settings(c), routes, log)
	})
}

// The server cannot depend on the checks, or it would start after what they
// check and close before it. So readiness is a second component, at the other
// end of the order.
func module(serverConstructor any) app.Option {
	return app.Module("health",
		app.Component(serverConstructor, app.Supervised(), app.First(), app.InPhase(lifecycle.PhaseEarly)),
		app.Component(newReadiness, app.InPhase(2*lifecycle.PhaseLate)),
		app.Listen((*readiness).onStarted, events.Order(math.MaxInt)),
		app.Listen((*readiness).onClosing, events.Order(math.MinInt)),
		app.Listen((*readiness).delayDrain, events.Order(math.MaxInt)),
	)
}

// Check makes readiness depend on a method of the application's C, as in
// Check("database", (*sql.DB).PingContext). Checks run concurrently on each
// request for /readyz, and only while C is started. One that is still running
// is joined, not called again. An error, a panic or the timeout fails it.
//
// Without [Module] a check is never run, so a reusable module may include one.
func Check[C any](name string, fn func(C, context.Context) error) app.Option {
	if name == "" || fn == nil {
		return app.Error(fmt.Errorf("health.Check(%q): a check needs a name and a function", name))
	}
	return contribute(name, func(c C) *check {
		return &check{name: name, fn: func(ctx context.Context) error { return fn(c, ctx) }}
	})
}

// Mount serves the application's H on the admin address, at a [http.ServeMux]
// pattern. It needs [Module]. H becomes a dependency of the admin server, so it
// is built first, closed last, and answers throughout the close. That suits
// metrics and diagnostics; a handler that uses the application's services
// belongs on an httpserver.
func Mount[H http.Handler](pattern string) app.Option {
	if err := (&route{pattern, http.NotFoundHandler()}).addTo(http.NewServeMux()); err != nil {
		return app.Error(err)
	}
	return app.Options(
		contribute(pattern, func(handler H) *route { return &route{pattern, handler} }),
		app.Invoke(func(*Server) {}),
	)
}

// contribute adds a T to All[T]. The private scope lets there be many, and the
// name tells them apart in errors and in the graph.
func contribute[D, T any](name string, constructor func(D) T) app.Option {
	return app.Module("health", app.Component(constructor, app.Named(name), app.Private(), app.Into[T]()))
}
