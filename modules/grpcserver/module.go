// Package grpcserver serves an injected *grpc.Server as part of an application:
// it starts last and drains first, through GracefulStop and, at the deadline,
// Stop. It knows the server only as a [Service], so it does not import gRPC.
package grpcserver

import (
	"errors"
	"net"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

const defaultAddr = "127.0.0.1:50051"

// Service is the part of *grpc.Server that the module uses.
type Service interface {
	// Serve accepts connections until the listener fails or a stop is called.
	Serve(net.Listener) error
	// GracefulStop refuses new calls and waits for the handlers of the others.
	GracefulStop()
	// Stop cancels every call. It is called while GracefulStop is waiting.
	Stop()
}

// Config holds a server's settings. The zero value serves on 127.0.0.1:50051.
// TLS, limits and interceptors are options of grpc.NewServer.
type Config struct {
	// Addr is the TCP address to bind; port 0 picks a free port.
	Addr string
	// Listener, if not nil, is served in place of Addr. The server closes it.
	Listener net.Listener
}

// Module serves the application's S, usually *grpc.Server, in
// [lifecycle.PhaseLate]. It provides a *[Server][S] and a *[Drain][S]. For a
// second server, use a second type, such as struct{ *grpc.Server }.
func Module[S Service](cfg Config) app.Option {
	return module[S](func(service S, drain *Drain[S], log *zap.Logger) *Server[S] {
		return newServer(service, drain, cfg, log)
	})
}

// ModuleFrom is [Module] with settings taken from the application's C.
func ModuleFrom[S Service, C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("grpcserver.ModuleFrom: the settings function is nil"))
	}
	return module[S](func(service S, drain *Drain[S], c C, log *zap.Logger) *Server[S] {
		return newServer(service, drain, settings(c), log)
	})
}

func module[S Service](constructor any) app.Option {
	return app.Module("grpcserver",
		app.Provide(newDrain[S]),
		app.Component(constructor, app.Supervised(), app.InPhase(lifecycle.PhaseLate)),
	)
}
