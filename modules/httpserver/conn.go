package httpserver

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ebb/ebb/modules/internal/serving"
)

// After GOAWAY, net/http waits a second for an HTTP/2 client to hang up, and
// idle clients seldom do. These times let a drain end the connection sooner.
const (
	goAwayTime = 5 * time.Millisecond  // for the GOAWAY frame to be written
	flushTime  = 50 * time.Millisecond // a connection is reported idle just before its last flush
	lingerTime = time.Second           // until then, a full close could reset data in transit
)

// conn follows a connection until it has closed and its handlers have returned.
type conn struct {
	raw      net.Conn
	session  *session
	cancel   context.CancelCauseFunc // ends the context of each of its requests
	accepted time.Time
	greeted  chan struct{} // closed by the first request, or by closing without one

	mu    sync.Mutex // guards the fields below
	holds int        // one while it is open, and one for each running handler
	heard bool       // greeted is closed
	state http.ConnState
	since time.Duration // from accepted to the latest change of state
}

type connKey struct{}

func connOf(ctx context.Context) *conn {
	c, _ := ctx.Value(connKey{}).(*conn)
	return c
}

// accept begins to follow raw, and returns the context for its requests.
func (s *session) accept(ctx context.Context, raw net.Conn) context.Context {
	c := &conn{raw: raw, session: s, accepted: time.Now(), greeted: make(chan struct{}), holds: 1}
	ctx, c.cancel = context.WithCancelCause(ctx)
	s.open.Add(1)
	s.conns.Store(raw, c)
	return context.WithValue(ctx, connKey{}, c)
}

func (c *conn) setState(state http.ConnState) {
	if state == http.StateClosed { // never reported after a hijack
		c.release()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = state
	if state == http.StateIdle {
		c.since = time.Since(c.accepted)
	}
}

// currentState returns the state, and for StateIdle how long it has lasted.
func (c *conn) currentState() (http.ConnState, time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state, time.Since(c.accepted) - c.since
}

// hold makes the drain wait for a matching release, unless it is too late.
func (c *conn) hold() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holds == 0 {
		return false
	}
	c.holds++
	c.greetLocked()
	return true
}

func (c *conn) release() {
	c.mu.Lock()
	c.holds--
	last := c.holds == 0
	c.greetLocked()
	c.mu.Unlock()
	if last {
		c.cancel(nil)
		c.session.conns.Delete(c.raw)
		c.session.open.Done()
	}
}

func (c *conn) greetLocked() {
	if !c.heard {
		c.heard = true
		close(c.greeted)
	}
}

// awaitGreeting gives a new connection the rest of its time to send a request.
func (c *conn) awaitGreeting() {
	select {
	case <-c.greeted:
	case <-time.After(serving.Greeting - time.Since(c.accepted)):
	}
}

// closeIfUnused closes the connections that Shutdown leaves open although they
// carry no request: silent ones, and idle HTTP/2 ones.
func (c *conn) closeIfUnused() {
	switch state, idle := c.currentState(); state {
	case http.StateNew:
		serving.Sever(c.raw)
	case http.StateIdle:
		time.AfterFunc(max(goAwayTime, flushTime-idle), c.hangUp)
	}
}

func (c *conn) hangUp() {
	state, idle := c.currentState()
	if state != http.StateIdle || idle < flushTime {
		return // a request crossed the GOAWAY, and its client will hang up
	}
	_, _ = c.raw.Write(nil) // queues behind a write that a slow client is holding up
	if half, ok := c.raw.(closeWriter); ok && idle < lingerTime {
		_ = half.CloseWrite()
		return
	}
	_ = c.raw.Close()
}

func (c *conn) cut() {
	// In this order, or a cancelled handler's empty return would be sent as a 200.
	serving.Sever(c.raw)
	c.cancel(errCut)
}

type closeWriter interface{ CloseWrite() error }
