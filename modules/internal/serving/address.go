package serving

import (
	"fmt"
	"net"
)

// CheckAddr reports an address that can never be bound. An empty one stands for
// the default, and a given listener takes the address's place.
func CheckAddr(module, addr string, given net.Listener) error {
	if addr == "" || given != nil {
		return nil
	}
	_, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return fmt.Errorf("%s: Addr is not a host and port, such as 127.0.0.1:8080 or :8080: %w", module, err)
	}
	return nil
}

// Refuse returns the error of bad settings, having closed the listener among
// them, which no server now will. With a nil error it does nothing.
func Refuse(err error, given net.Listener) error {
	if err != nil && given != nil {
		_ = given.Close()
	}
	return err
}
