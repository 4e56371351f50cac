package grpcserver

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/ebb/ebb/modules/internal/serving"
)

// Service is the part of *grpc.Server that the module uses.
type Service interface {
	// Serve accepts connections until the listener fails or a stop is called.
	Serve(net.Listener) error
	// GracefulStop refuses new calls and waits for the handlers of the others.
	GracefulStop()
	// Stop cancels every call. It is called while GracefulStop is waiting.
	Stop()
}

// Server serves an S. The application calls its Start, Run, Stop and Dispose;
// other components inject it for [Server.Addr].
type Server[S Service] struct {
	service  S
	drain    *Drain[S]
	log      *zap.Logger
	endpoint *serving.Endpoint
	conns    connSet
	stopped  atomic.Bool
}

func newServer[S Service](service S, drain *Drain[S], cfg Config, log *zap.Logger) (*Server[S], error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	return &Server[S]{
		service:  service,
		drain:    drain,
		log:      log,
		endpoint: serving.NewEndpoint(cmp.Or(cfg.Addr, defaultAddr), cfg.Listener),
	}, nil
}

// Addr returns the address that the server really bound, or nil before it
// starts. It is safe to call at any time.
func (s *Server[S]) Addr() net.Addr { return s.endpoint.Addr() }

// Start binds, logs the address and returns once connections are being
// accepted. It fails if the address is taken, and after Stop, because gRPC does
// not serve twice.
func (s *Server[S]) Start(ctx context.Context) error {
	if s.stopped.Load() {
		return errors.New("a gRPC server cannot start again after it has stopped")
	}
	if serving.IsNil(s.service) {
		return errors.New("the gRPC server is nil")
	}
	err := s.endpoint.Open(ctx, func(ln net.Listener) error {
		return s.service.Serve(listener{ln, &s.conns})
	})
	if err != nil {
		return err
	}
	s.log.Info("listening", zap.String("addr", s.Addr().String()))
	return nil
}

// Run blocks until ctx ends, or returns an error if serving ends first.
func (s *Server[S]) Run(ctx context.Context) error { return s.endpoint.Watch(ctx) }

// Stop signals the [Drain], calls GracefulStop and returns when that does. With
// a tenth of ctx's time left, or one second if that is less, it closes the
// connections and calls the service's Stop. It then waits for the handlers until
// ctx ends, even if both calls block, and returns an error that wraps the
// context's. A repeated Stop does nothing.
func (s *Server[S]) Stop(ctx context.Context) error {
	if s.stopped.Swap(true) || serving.IsNil(s.service) {
		return nil
	}
	return serving.Drain(ctx, func() {
		s.conns.expireHandshakes()
		s.drain.begin()
		s.service.GracefulStop()
		s.endpoint.Close()
	}, func() int {
		n := s.conns.cut()
		go s.service.Stop()
		return n
	})
}

// Dispose stops a service that was never served, and closes a given listener.
func (s *Server[S]) Dispose(ctx context.Context) error {
	defer s.endpoint.CloseListener()
	return s.Stop(ctx)
}
