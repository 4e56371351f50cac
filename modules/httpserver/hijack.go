package httpserver

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"sync"
)

// Hijack hands over a connection that reports its Close, because its new owner
// may keep it long after the handler has returned.
func (w *http1Writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	raw, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	c := &hijackedConn{Conn: raw, release: sync.OnceFunc(w.conn.release)}
	w.hijacked = c
	w.endOnDrain()
	return c, buffered, nil
}

type hijackedConn struct {
	net.Conn
	release func()
}

func (c *hijackedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// CloseWrite lets a proxy pass on a half-close.
func (c *hijackedConn) CloseWrite() error {
	if half, ok := c.Conn.(closeWriter); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// NetConn returns the *net.TCPConn or *tls.Conn underneath.
func (c *hijackedConn) NetConn() net.Conn { return c.Conn }
