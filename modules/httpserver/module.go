package httpserver

import (
	"errors"
	"net/http"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/internal/serving"
)

// Module serves the application's H and provides a *[Server][H], in
// [lifecycle.PhaseLate]. For a second server, use a second handler type.
func Module[H http.Handler](cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module[H](func(handler H, log *zap.Logger) *Server[H] {
		return New(handler, cfg, log)
	}))
}

// ModuleFrom is [Module] with settings taken from the application's C.
func ModuleFrom[H http.Handler, C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("httpserver.ModuleFrom: the settings function is nil"))
	}
	return module[H](func(handler H, c C, log *zap.Logger) (*Server[H], error) {
		cfg := settings(c)
		if err := serving.Refuse(cfg.validate(), cfg.Listener); err != nil {
			return nil, err
		}
		return New(handler, cfg, log), nil
	})
}

func module[H http.Handler](constructor any) app.Option {
	return app.Module("httpserver",
		app.Component(constructor, app.Supervised(), app.InPhase(lifecycle.PhaseLate)),
		app.Listen((*Server[H]).onClosing, events.Order(-1)),
	)
}
