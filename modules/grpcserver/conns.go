package grpcserver

import (
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/ebb/ebb/modules/internal/serving"
)

// connSet follows the open connections, because both of gRPC's stops first wait
// for every handshake, and a silent client makes one last two minutes.
type connSet struct {
	mu       sync.Mutex // guards the fields below, and each conn's handshaking
	open     map[*conn]struct{}
	draining bool
}

// expireHandshakes ends handshakes, present and to come, once they have had
// the time that a live client needs.
func (s *connSet) expireHandshakes() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining = true
	for c := range s.open {
		if c.handshaking {
			_ = c.expire()
		}
	}
}

// cut closes every connection and returns how many there were.
func (s *connSet) cut() int {
	s.mu.Lock()
	open := s.open
	s.open = nil
	s.mu.Unlock()
	for c := range open {
		serving.Sever(c.Conn)
	}
	return len(open)
}

type listener struct {
	net.Listener
	set *connSet
}

func (l listener) Accept() (net.Conn, error) {
	raw, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: raw, set: l.set, accepted: time.Now()}
	l.set.mu.Lock()
	if l.set.open == nil {
		l.set.open = make(map[*conn]struct{})
	}
	l.set.open[c] = struct{}{}
	l.set.mu.Unlock()

	socket, ok := raw.(syscall.Conn)
	if !ok {
		return c, nil
	}
	setUserTimeout(socket)
	return socketConn{c, socket}, nil
}

type conn struct {
	net.Conn
	set         *connSet
	accepted    time.Time
	handshaking bool
}

// SetDeadline is how the handshake shows: gRPC sets a deadline before it, and
// clears that afterwards.
func (c *conn) SetDeadline(t time.Time) error {
	c.set.mu.Lock()
	defer c.set.mu.Unlock()
	c.handshaking = !t.IsZero()
	if c.handshaking && c.set.draining {
		return c.expire()
	}
	return c.Conn.SetDeadline(t)
}

func (c *conn) expire() error { return c.Conn.SetDeadline(c.accepted.Add(serving.Greeting)) }

func (c *conn) Close() error {
	c.set.mu.Lock()
	delete(c.set.open, c)
	c.set.mu.Unlock()
	return c.Conn.Close()
}

// socketConn keeps the socket within reach of channelz and of credentials.
type socketConn struct {
	*conn
	socket syscall.Conn
}

func (c socketConn) SyscallConn() (syscall.RawConn, error) { return c.socket.SyscallConn() }
