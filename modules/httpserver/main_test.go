package httpserver_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap/zaptest"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

func TestMain(m *testing.M) {
	certificates()
	goleak.VerifyTestMain(m)
}

// certificates borrows httptest's certificate, for a server and for its client.
var certificates = sync.OnceValues(func() (server, client *tls.Config) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	client = s.Client().Transport.(*http.Transport).TLSClientConfig
	client.ServerName = "example.com"
	client.Time = s.Certificate().NotBefore.Add(time.Hour).UTC
	return &tls.Config{Certificates: s.TLS.Certificates}, client
})

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

// protocol is a way of talking to a server.
type protocol struct {
	name       string
	tls, http2 bool
}

var (
	plain     = protocol{name: "HTTP1"}
	protocols = []protocol{plain, {"HTTP1 TLS", true, false}, {"HTTP2 TLS", true, true}, {"HTTP2", false, true}}
)

func forEachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	for _, p := range protocols {
		t.Run(p.name, func(t *testing.T) { test(t, p) })
	}
}

// fixture is a started server and a client of it.
type fixture struct {
	*httpserver.Server[http.HandlerFunc]
	client *http.Client
	url    string
}

// start serves h on ln. With st.Pipes it works under synctest.
func (p protocol) start(t *testing.T, ln net.Listener, h http.HandlerFunc) *fixture {
	t.Helper()
	var only http.Protocols
	only.SetHTTP1(!p.http2)
	only.SetHTTP2(p.http2 && p.tls)
	only.SetUnencryptedHTTP2(p.http2 && !p.tls)
	cfg := httpserver.Config{Listener: ln}
	transport := &http.Transport{Protocols: &only}
	url := "http://" + ln.Addr().String()
	if p.tls {
		server, client := certificates()
		cfg.TLS, transport.TLSClientConfig = server, client.Clone()
		url = "https://" + ln.Addr().String()
	} else {
		cfg.Configure = func(s *http.Server) { s.Protocols = &only }
	}
	if pipes, ok := ln.(*st.Pipes); ok {
		transport.DialContext = pipes.Dial
	}

	f := &fixture{httpserver.New(h, cfg, zaptest.NewLogger(t)), &http.Client{Transport: transport}, url}
	testkit.NoError(t, f.Start(t.Context()))
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		testkit.NoError(t, <-f.stop(time.Minute))
	})
	return f
}

func (f *fixture) get(path string) st.Reply {
	return st.Read(f.client.Get(f.url + path)) //nolint:bodyclose // Read closes it
}

func (f *fixture) goGet(path string) <-chan st.Reply {
	return st.Async(func() st.Reply { return f.get(path) })
}

func (f *fixture) stop(limit time.Duration) <-chan error {
	return st.Async(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		return f.Stop(ctx)
	})
}

// wantStop stops the server under synctest, and checks how long that took.
func (f *fixture) wantStop(t *testing.T, within time.Duration) {
	t.Helper()
	began := time.Now()
	testkit.NoError(t, <-f.stop(time.Minute))
	if took := time.Since(began); took > within {
		t.Errorf("Stop took %v, want at most %v", took, within)
	}
}
