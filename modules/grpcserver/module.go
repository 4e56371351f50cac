package grpcserver

import (
	"errors"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// Module serves the application's S, usually *grpc.Server, in
// [lifecycle.PhaseLate]. It provides a *[Server][S] and a *[Drain][S]. For a
// second server, use a second type, such as struct{ *grpc.Server }.
func Module[S Service](cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module[S](func(service S, drain *Drain[S], log *zap.Logger) (*Server[S], error) {
		return newServer(service, drain, cfg, log)
	}))
}

// ModuleFrom is [Module] with settings taken from the application's C.
func ModuleFrom[S Service, C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("grpcserver.ModuleFrom: the settings function is nil"))
	}
	return module[S](func(service S, drain *Drain[S], c C, log *zap.Logger) (*Server[S], error) {
		return newServer(service, drain, settings(c), log)
	})
}

func module[S Service](constructor any) app.Option {
	return app.Module("grpcserver",
		app.Provide(newDrain[S]),
		app.Component(constructor, app.Supervised(), app.InPhase(lifecycle.PhaseLate)),
	)
}
