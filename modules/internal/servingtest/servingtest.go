// Package servingtest holds the helpers that the tests of the server modules share.
package servingtest

import (
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/ebb/ebb/internal/testkit"
)

// AnyPort is a loopback address whose port the kernel picks.
const AnyPort = "127.0.0.1:0"

// Listen returns a loopback listener that closes with the test.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	ln, err := net.Listen("tcp", AnyPort)
	testkit.NoError(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	return ln
}

// Async calls fn in a goroutine and delivers its result.
func Async[T any](fn func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- fn() }()
	return result
}

// Reply is the whole outcome of a request.
type Reply struct {
	Status int
	Body   string
	Proto  int  // the major version
	Close  bool // the server asked for the connection to be closed
	Err    error
}

// Get makes a request on a connection of its own.
func Get(addr net.Addr, path string) Reply {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return Read(client.Get("http://" + addr.String() + path))
}

// Read reads and closes a response.
func Read(resp *http.Response, err error) Reply {
	if err != nil {
		return Reply{Err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return Reply{Status: resp.StatusCode, Body: string(body), Proto: resp.ProtoMajor, Close: resp.Close, Err: err}
}

// Want fails the test unless the request succeeded with this status and body.
func (r Reply) Want(t testing.TB, status int, body string) {
	t.Helper()
	if r.Err != nil || r.Status != status || r.Body != body {
		t.Errorf("got %d %q, error %v; want %d %q", r.Status, r.Body, r.Err, status, body)
	}
}
