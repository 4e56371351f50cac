package httpserver

import (
	"context"
	"iter"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/ebb/ebb/modules/internal/serving"
)

// session is one http.Server, which cannot be reused, from start to drain. It
// follows the server's connections because Shutdown does not do enough: that
// polls, forgets hijacked connections and waits five seconds for silent ones.
type session struct {
	server  *http.Server
	handler http.Handler

	closing     atomic.Bool     // responses ask clients not to keep the connection
	draining    context.Context // ends when streams must
	tellStreams context.CancelFunc

	conns sync.Map       // net.Conn to *conn, until the conn is released
	open  sync.WaitGroup // counts conns
}

// newSession puts itself between srv and its handler and hooks. Requests get the
// values of start.
func newSession(start context.Context, srv *http.Server) *session {
	s := &session{server: srv, handler: srv.Handler}
	s.draining, s.tellStreams = context.WithCancel(context.Background())
	srv.Handler = s

	theirContext, theirState := srv.ConnContext, srv.ConnState
	srv.ConnContext = func(ctx context.Context, nc net.Conn) context.Context {
		if theirContext != nil {
			ctx = theirContext(ctx, nc)
		}
		return s.accept(serving.WithValues(ctx, start), nc)
	}
	srv.ConnState = func(nc net.Conn, state http.ConnState) {
		if theirState != nil {
			theirState(nc, state)
		}
		if c, ok := s.conns.Load(nc); ok {
			c.(*conn).setState(state)
		}
	}
	return s
}

func (s *session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := connOf(r.Context())
	if !c.hold() {
		// An HTTP/2 handler can be scheduled after its connection has closed,
		// and so after the drain. Nobody is waiting for the answer.
		panic(http.ErrAbortHandler)
	}
	defer c.release()

	if s.closing.Load() && r.Header.Get("Upgrade") == "" {
		w.Header().Set("Connection", "close")
	}
	if r.ProtoMajor == 1 {
		serveHTTP1(s.handler, c, w, r)
	} else {
		serveHTTP2(s.handler, c, w, r)
	}
}

// drain ends every connection gracefully. The accept loop must have returned.
func (s *session) drain() {
	// This comes first because after Shutdown net/http drops what it reads.
	for c := range s.all() {
		c.awaitGreeting()
	}
	// With an ended context Shutdown does not wait. It closes idle HTTP/1
	// connections, ends keep-alives and sends GOAWAY on HTTP/2.
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_ = s.server.Shutdown(ended)

	s.tellStreams()
	for c := range s.all() {
		c.closeIfUnused()
	}
	s.open.Wait()
}

// cut ends every connection at once and returns how many there were.
func (s *session) cut() (n int) {
	for c := range s.all() {
		c.cut()
		n++
	}
	s.tellStreams()
	return n
}

func (s *session) all() iter.Seq[*conn] {
	return func(yield func(*conn) bool) {
		s.conns.Range(func(_, c any) bool { return yield(c.(*conn)) })
	}
}
