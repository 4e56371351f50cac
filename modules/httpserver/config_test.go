package httpserver_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

func started(t *testing.T, h http.HandlerFunc, cfg httpserver.Config) *httpserver.Server[http.HandlerFunc] {
	t.Helper()
	s := httpserver.New(h, cfg, nil)
	testkit.NoError(t, s.Start(t.Context()))
	t.Cleanup(func() { testkit.NoError(t, s.Dispose(context.Background())) })
	return s
}

func TestTimeouts(t *testing.T) {
	const partial, whole = "GET / HTTP/1.1\r\nHo", "GET / HTTP/1.1\r\nHost: pipe\r\n\r\n"
	for name, tc := range map[string]struct {
		cfg  httpserver.Config
		send string
		want time.Duration
	}{
		"slow headers":            {send: partial, want: 10 * time.Second},
		"slow headers, stated":    {httpserver.Config{ReadHeaderTimeout: time.Second}, partial, time.Second},
		"idle connection":         {send: whole, want: 2 * time.Minute},
		"idle connection, stated": {httpserver.Config{IdleTimeout: time.Hour}, whole, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pipes := st.NewPipes()
				tc.cfg.Listener = pipes
				started(t, hello, tc.cfg)
				c, err := pipes.Dial(t.Context(), "", "")
				testkit.NoError(t, err)
				began := time.Now()
				fmt.Fprint(c, tc.send)
				_, _ = io.ReadAll(c)
				if took := time.Since(began); took != tc.want {
					t.Errorf("closed after %v, want %v", took, tc.want)
				}
			})
		})
	}
}

func TestTLSFromFilesOrAGivenListenerSpeaksHTTP2(t *testing.T) {
	server, client := certificates()
	key, err := x509.MarshalPKCS8PrivateKey(server.Certificates[0].PrivateKey)
	testkit.NoError(t, err)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		testkit.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	offering := &tls.Config{Certificates: server.Certificates, NextProtos: []string{"h2"}}

	for name, cfg := range map[string]httpserver.Config{
		"files":    {Addr: st.AnyPort, CertFile: write("CERTIFICATE", server.Certificates[0].Certificate[0]), KeyFile: write("PRIVATE KEY", key)},
		"listener": {Listener: tls.NewListener(st.Listen(t), offering)},
	} {
		t.Run(name, func(t *testing.T) {
			s := started(t, hello, cfg)
			c := &http.Client{Transport: &http.Transport{TLSClientConfig: client.Clone(), ForceAttemptHTTP2: true}}
			reply := st.Read(c.Get("https://" + s.Addr().String())) //nolint:bodyclose // Read closes it
			reply.Want(t, http.StatusOK, "hello")
			if reply.Proto != 2 {
				t.Errorf("spoke HTTP/%d", reply.Proto)
			}
		})
	}
}

func TestBadSettingsFailTheStart(t *testing.T) {
	server, _ := certificates()
	missing := filepath.Join(t.TempDir(), "missing.pem")
	noHTTP2 := &tls.Config{Certificates: server.Certificates, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}}
	for want, cfg := range map[string]httpserver.Config{
		"missing port":              {Addr: "8080"},
		"both CertFile and KeyFile": {Addr: st.AnyPort, CertFile: missing},
		"missing.pem":               {Addr: st.AnyPort, CertFile: missing, KeyFile: missing},
		"no certificate":            {Addr: st.AnyPort, TLS: new(tls.Config)},
		"CipherSuites":              {Addr: st.AnyPort, TLS: noHTTP2},
	} {
		testkit.ErrorContains(t, httpserver.New(hello, cfg, nil).Start(t.Context()), want)
	}
	var none *http.ServeMux
	testkit.ErrorContains(t, httpserver.New(none, httpserver.Config{Addr: st.AnyPort}, nil).Start(t.Context()), "handler is nil")
}

func TestConfigureKeepsItsOwnHooks(t *testing.T) {
	type key struct{}
	var closed atomic.Int32
	s := started(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Context().Value(key{})) },
		httpserver.Config{Addr: st.AnyPort, Configure: func(s *http.Server) {
			s.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { return context.WithValue(ctx, key{}, "theirs") }
			s.ConnState = func(_ net.Conn, state http.ConnState) {
				if state == http.StateClosed {
					closed.Add(1)
				}
			}
		}})
	st.Get(s.Addr(), "/").Want(t, http.StatusOK, "theirs")
	testkit.NoError(t, s.Stop(t.Context()))
	if n := closed.Load(); n != 1 {
		t.Errorf("ConnState heard of %d closes", n)
	}
}
