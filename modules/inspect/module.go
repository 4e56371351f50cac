package inspect

import (
	"context"
	"errors"
	"net"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

const defaultAddr = "127.0.0.1:8082"

// Config holds the module's settings. The zero value serves on 127.0.0.1:8082
// and writes no file.
type Config struct {
	// Addr is the TCP address to bind; port 0 picks a free port. The page has no
	// authentication.
	Addr string
	// Listener, if not nil, is served in place of Addr. The module closes it.
	Listener net.Listener
	// File, if not empty, is replaced atomically by the page at the end of the
	// close, after a failed start too. It is left alone if the start ended among
	// the app.First components, as it does when another copy holds a lock.
	File string
	// FileOnly writes File and serves nothing.
	FileOnly bool
}

// Module serves the page and provides a *[Server]. An application has one. A
// taken address fails the start.
func Module(cfg Config) app.Option {
	return module(func(ctx context.Context, a *app.App, log *zap.Logger) (*Server, error) {
		return newServer(ctx, a, cfg, log)
	})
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
