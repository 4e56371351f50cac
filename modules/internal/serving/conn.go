package serving

import (
	"crypto/tls"
	"net"
)

// Sever closes c at once. Closing a TLS connection in the usual way first
// writes an alert, which waits for a peer that has stopped reading.
func Sever(c net.Conn) {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	_ = c.Close()
}
