package servingtest

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
)

// Pipes is a listener in memory, on which testing/synctest can keep time.
type Pipes struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// NewPipes returns an open listener.
func NewPipes() *Pipes { return &Pipes{conns: make(chan net.Conn), closed: make(chan struct{})} }

// Dial connects to p, whatever the address.
func (p *Pipes) Dial(context.Context, string, string) (net.Conn, error) {
	client, near := net.Pipe()
	far, server := net.Pipe()
	select {
	case p.conns <- server:
		go relay(far, near)
		go relay(near, far)
		return client, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// relay gives a pipe the buffer that a socket has. Without one, two TLS peers
// that close at once would each wait for the other to read.
func relay(dst, src net.Conn) {
	_, _ = io.Copy(dst, src)
	_ = dst.Close()
}

// Get makes a request on a connection of its own.
func (p *Pipes) Get(path string) Reply {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: p.Dial}}
	return Read(client.Get("http://pipe" + path))
}

// Accept waits for a Dial.
func (p *Pipes) Accept() (net.Conn, error) {
	select {
	case c := <-p.conns:
		return c, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// Close fails every Accept and Dial.
func (p *Pipes) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

// Addr returns a placeholder.
func (p *Pipes) Addr() net.Addr { return &net.UnixAddr{Net: "pipe", Name: "pipe"} }
