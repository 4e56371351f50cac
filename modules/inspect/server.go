package inspect

import (
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/httpserver"
)

// readerPatience is how long a slow reader of the page may hold up the exit.
const readerPatience = 500 * time.Millisecond

// Server serves the page from the moment it is built, so that it can show slow
// constructors, and goes on through App.Stop. The application calls its
// Dispose; other components inject it for [Server.Addr].
type Server struct {
	app  *app.App
	log  *zap.Logger
	http *httpserver.Server[*Handler]
	file string // absolute, or empty for none
}

func newServer(ctx context.Context, a *app.App, cfg Config, log *zap.Logger) (*Server, error) {
	address := httpserver.Config{Addr: cmp.Or(cfg.Addr, defaultAddr), Listener: cfg.Listener}
	s := &Server{app: a, log: log, http: httpserver.New(NewHandler(a), address, log)}
	if err := s.open(ctx, cfg); err != nil {
		return nil, errors.Join(err, s.http.Dispose(ctx))
	}
	return s, nil
}

func (s *Server) open(ctx context.Context, cfg Config) (err error) {
	if err := cfg.validate(); err != nil {
		return err
	}
	if cfg.File != "" {
		if s.file, err = replaceable(cfg.File); err != nil {
			return err
		}
	}
	if cfg.FileOnly {
		return nil
	}
	return s.http.Start(ctx)
}

// Addr returns the address that the server really bound, or nil with FileOnly.
func (s *Server) Addr() net.Addr { return s.http.Addr() }

// Dispose writes the file, if there is one, and closes the server, cutting off
// any reader that takes half a second. It fails if the file cannot be written.
func (s *Server) Dispose(ctx context.Context) error {
	err := s.save()
	ctx, cancel := context.WithTimeout(ctx, readerPatience)
	defer cancel()
	_ = s.http.Dispose(ctx) // it can only say that a reader was cut off
	return err
}
