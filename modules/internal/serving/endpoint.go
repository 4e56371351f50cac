// Package serving holds what the HTTP and gRPC servers share: a listener with
// an accept loop on it, and a drain that is cut short at a deadline.
package serving

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
)

// Endpoint is where a server listens: an address to bind, or a given listener.
type Endpoint struct {
	addr  string
	given net.Listener

	mu   sync.Mutex // guards loop
	loop *loop      // the latest, or nil before the first Open
}

// NewEndpoint returns an Endpoint that owns given, or binds addr if given is nil.
func NewEndpoint(addr string, given net.Listener) *Endpoint {
	return &Endpoint{addr: addr, given: given}
}

// Open listens and calls serve in a goroutine. It returns once serve is
// accepting connections, or with the error that kept it from doing so.
func (e *Endpoint) Open(ctx context.Context, serve func(net.Listener) error) error {
	ln, err := e.listen(ctx)
	if err != nil {
		return err
	}
	l := &loop{Listener: ln, accepting: make(chan struct{}), ended: make(chan struct{})}
	l.close = sync.OnceValue(ln.Close)
	e.mu.Lock()
	e.loop = l
	e.mu.Unlock()

	go l.run(serve)
	select {
	case <-l.accepting:
		return nil
	case <-l.ended:
		return l.err
	}
}

func (e *Endpoint) listen(ctx context.Context) (net.Listener, error) {
	if e.given == nil {
		return new(net.ListenConfig).Listen(ctx, "tcp", e.addr)
	}
	if e.latest() != nil {
		return nil, fmt.Errorf("cannot start again: the given listener on %s was closed when the server stopped", e.given.Addr())
	}
	return e.given, nil
}

func (e *Endpoint) latest() *loop {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.loop
}

// Addr returns the address of the latest Open, or nil before the first.
func (e *Endpoint) Addr() net.Addr {
	if l := e.latest(); l != nil {
		return l.Addr()
	}
	return nil
}

// Watch blocks until ctx ends, or returns an error if serving ends first.
func (e *Endpoint) Watch(ctx context.Context) error {
	l := e.latest()
	if l == nil {
		return errors.New("the server has not been started")
	}
	select {
	case <-ctx.Done():
	case <-l.ended:
	}
	if ctx.Err() != nil {
		return nil
	}
	return l.err
}

// CloseListener closes the listener, even a given one that was never served.
// It may be repeated.
func (e *Endpoint) CloseListener() {
	// An error from closing a listener says that it is dead already.
	if l := e.latest(); l != nil {
		_ = l.Close()
	} else if e.given != nil {
		_ = e.given.Close()
	}
}

// Close closes the listener and waits for serve to return.
func (e *Endpoint) Close() {
	e.CloseListener()
	if l := e.latest(); l != nil {
		<-l.ended
	}
}

// loop is a listener and the progress of the function that serves it.
type loop struct {
	net.Listener
	close     func() error
	first     sync.Once
	accepting chan struct{} // closed by the first Accept
	ended     chan struct{} // closed after err is set
	err       error
}

func (l *loop) run(serve func(net.Listener) error) {
	defer close(l.ended)
	defer l.Close()
	err := serve(l)
	if err == nil {
		err = errors.New("the server was stopped from outside the application")
	}
	l.err = fmt.Errorf("serving on %s: %w", l.Addr(), err)
}

func (l *loop) Accept() (net.Conn, error) {
	l.first.Do(func() { close(l.accepting) })
	return l.Listener.Accept()
}

func (l *loop) Close() error { return l.close() }
