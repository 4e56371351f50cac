package grpcserver

import (
	"net"

	"github.com/ebb/ebb/modules/internal/serving"
)

const defaultAddr = "127.0.0.1:50051"

// Config holds a server's settings. The zero value serves on 127.0.0.1:50051.
// TLS, limits and interceptors are options of grpc.NewServer.
type Config struct {
	// Addr is the TCP address to bind; port 0 picks a free port.
	Addr string
	// Listener, if not nil, is served in place of Addr. The server closes it.
	Listener net.Listener
}

func (c Config) validate() error { return serving.CheckAddr("grpcserver", c.Addr, c.Listener) }
