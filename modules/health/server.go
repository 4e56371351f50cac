package health

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/ebb/ebb/modules/httpserver"
)

// Server is the admin server. The application calls its Start, Run, Stop and
// Dispose; other components inject it for [Server.Addr].
type Server struct {
	cfg    Config
	http   *httpserver.Server[*http.ServeMux]
	readyz atomic.Pointer[readiness] // nil until that is built
}

func newServer(cfg Config, routes []*route, log *zap.Logger) (*Server, error) {
	s := &Server{cfg: cfg.withDefaults()}
	mux := http.NewServeMux()
	s.http = httpserver.New(mux, httpserver.Config{Addr: s.cfg.Addr, Listener: cfg.Listener}, log)

	err := cfg.validate()
	// No method in the patterns: haproxy's default check is an OPTIONS request.
	mux.HandleFunc("/livez", func(w http.ResponseWriter, _ *http.Request) { answer(w, true, "ok") })
	mux.HandleFunc("/readyz", s.serveReady)
	// On one mux, a mounted "GET /" would conflict with those two.
	mounted := http.NewServeMux()
	mux.Handle("/", mounted)
	for _, r := range routes {
		err = errors.Join(err, r.addTo(mounted))
	}
	if err != nil {
		return nil, errors.Join(err, s.Dispose(context.Background()))
	}
	return s, nil
}

func (s *Server) serveReady(w http.ResponseWriter, r *http.Request) {
	ready, report := false, string(starting)
	if readiness := s.readyz.Load(); readiness != nil {
		ready, report = readiness.probe(r.Context())
	}
	answer(w, ready, report)
}

func answer(w http.ResponseWriter, ok bool, body string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	if !ok {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, body)
}

// Addr returns the address that the server really bound, or nil before its
// first start. It is safe to call at any time.
func (s *Server) Addr() net.Addr { return s.http.Addr() }

// Start binds and logs the address. It fails if the address is taken.
func (s *Server) Start(ctx context.Context) error { return s.http.Start(ctx) }

// Run blocks until ctx ends, or returns an error if the listener dies first.
func (s *Server) Run(ctx context.Context) error { return s.http.Run(ctx) }

// Stop drains the server as [httpserver.Server.Stop] does.
func (s *Server) Stop(ctx context.Context) error { return s.http.Stop(ctx) }

// Dispose stops the server, and closes a given listener that was never served.
func (s *Server) Dispose(ctx context.Context) error { return s.http.Dispose(ctx) }
