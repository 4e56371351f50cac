package httpserver

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/modules/internal/serving"
)

// Server serves a handler of type H. The application calls its Start, Run, Stop
// and Dispose; other components inject it for [Server.Addr].
type Server[H http.Handler] struct {
	handler  H
	cfg      Config
	log      *zap.Logger
	endpoint *serving.Endpoint
	session  atomic.Pointer[session] // nil unless started
}

// New returns a Server that has not started. It is for a component that wraps a
// server or needs other options than [Module] gives; register it as
// app.Supervised. A nil log discards.
func New[H http.Handler](handler H, cfg Config, log *zap.Logger) *Server[H] {
	return &Server[H]{
		handler:  handler,
		cfg:      cfg,
		log:      cmp.Or(log, zap.NewNop()),
		endpoint: serving.NewEndpoint(cmp.Or(cfg.Addr, defaultAddr), cfg.Listener),
	}
}

// Addr returns the address that the server really bound, or nil before its
// first start. It is safe to call at any time.
func (s *Server[H]) Addr() net.Addr { return s.endpoint.Addr() }

// Start binds, logs the address and returns once connections are being
// accepted. It fails if the address is taken or the certificate is unusable.
// Requests get ctx's values, and are not cancelled with it.
func (s *Server[H]) Start(ctx context.Context) error {
	if s.session.Load() != nil {
		return errors.New("the server has already started")
	}
	srv, err := s.newHTTPServer()
	if err != nil {
		return err
	}
	scheme, serve := "http", srv.Serve
	if srv.TLSConfig != nil {
		scheme, serve = "https", func(ln net.Listener) error { return srv.ServeTLS(ln, "", "") }
	}
	session := newSession(ctx, srv)
	if err := s.endpoint.Open(ctx, serve); err != nil {
		return err
	}
	s.session.Store(session)
	s.log.Info("listening", zap.String("addr", s.Addr().String()), zap.String("scheme", scheme))
	return nil
}

func (s *Server[H]) newHTTPServer() (*http.Server, error) {
	srv, err := s.cfg.server()
	if err != nil {
		return nil, err
	}
	srv.Handler = s.handler
	srv.ErrorLog = newErrorLog(s.log)
	if s.cfg.Configure != nil {
		s.cfg.Configure(srv)
	}
	if serving.IsNil(srv.Handler) {
		return nil, errors.New("the handler is nil")
	}
	return srv, checkCertificate(srv.TLSConfig)
}

// Run blocks until ctx ends, or returns an error if the listener dies first.
func (s *Server[H]) Run(ctx context.Context) error { return s.endpoint.Watch(ctx) }

// Stop drains the server and returns as soon as the last connection has closed
// and the last handler has returned. With a tenth of ctx's time left, or one
// second if that is less, it closes the remaining connections and cancels their
// requests; it then waits for their handlers until ctx ends, and returns an
// error that wraps the context's. Stop does nothing unless the server is started.
func (s *Server[H]) Stop(ctx context.Context) error {
	session := s.session.Swap(nil)
	if session == nil {
		return nil
	}
	session.closing.Store(true)
	return serving.Drain(ctx, func() {
		s.endpoint.Close()
		session.drain()
	}, session.cut)
}

// Dispose stops the server, and closes a given listener that was never served.
func (s *Server[H]) Dispose(ctx context.Context) error {
	defer s.endpoint.CloseListener()
	return s.Stop(ctx)
}

// onClosing asks keep-alive clients to leave during any delay before the drain.
// A request that crosses the close of an idle connection is lost, whereas one
// that follows "Connection: close" goes to another copy of the service.
func (s *Server[H]) onClosing(context.Context, events.ContextClosed) error {
	if session := s.session.Load(); session != nil {
		session.closing.Store(true)
	}
	return nil
}
