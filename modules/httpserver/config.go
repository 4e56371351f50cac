package httpserver

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/ebb/ebb/modules/internal/serving"
)

const (
	defaultAddr              = "127.0.0.1:8080"
	defaultReadHeaderTimeout = 10 * time.Second
	defaultIdleTimeout       = 2 * time.Minute
)

// Config holds a server's settings. The zero value serves plain HTTP on
// 127.0.0.1:8080.
type Config struct {
	// Addr is the TCP address to bind; port 0 picks a free port.
	Addr string
	// Listener, if not nil, is served in place of Addr. The server closes it,
	// and so cannot start again after a Stop.
	Listener net.Listener

	// CertFile and KeyFile turn on TLS. They are PEM files, read at each start.
	CertFile, KeyFile string
	// TLS turns on TLS too. It needs a certificate of its own, or the two files.
	TLS *tls.Config

	// ReadHeaderTimeout limits the TLS handshake and each request's headers.
	// The default is 10 s; a negative value means no limit.
	ReadHeaderTimeout time.Duration
	// IdleTimeout limits the wait for a connection's next request. The default
	// is 2 min; a negative value means no limit.
	IdleTimeout time.Duration

	// Configure, if not nil, is called at each start to set anything else, such
	// as MaxHeaderBytes or Protocols. A ConnState or ConnContext that it sets
	// runs beside the server's own.
	Configure func(*http.Server)
}

func (c Config) validate() error {
	err := serving.CheckAddr("httpserver", c.Addr, c.Listener)
	switch {
	case (c.CertFile == "") != (c.KeyFile == ""):
		err = errors.Join(err, errors.New("httpserver: TLS needs both CertFile and KeyFile"))
	case c.CertFile == "" && c.Configure == nil: // which could yet add a certificate
		err = errors.Join(err, checkCertificate(c.TLS))
	}
	return err
}

// server returns an http.Server with these settings and no handler.
func (c Config) server() (*http.Server, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	srv := &http.Server{
		ReadHeaderTimeout: cmp.Or(c.ReadHeaderTimeout, defaultReadHeaderTimeout),
		IdleTimeout:       cmp.Or(c.IdleTimeout, defaultIdleTimeout),
		TLSConfig:         c.TLS.Clone(),
	}
	if c.CertFile == "" {
		return srv, nil
	}
	cert, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("loading the TLS certificate %s and key %s: %w", c.CertFile, c.KeyFile, err)
	}
	srv.TLSConfig = cmp.Or(srv.TLSConfig, new(tls.Config))
	srv.TLSConfig.Certificates = append([]tls.Certificate{cert}, srv.TLSConfig.Certificates...)
	return srv, nil
}

func checkCertificate(c *tls.Config) error {
	if c == nil || len(c.Certificates) > 0 || c.GetCertificate != nil || c.GetConfigForClient != nil {
		return nil
	}
	return errors.New("httpserver: the TLS settings have no certificate: add one, or set CertFile and KeyFile")
}
