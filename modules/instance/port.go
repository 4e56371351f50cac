package instance

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// greeting tells a holder from any other program that has the port.
const greeting = "ebb instance %d\n"

func tryPort(port int) (*held, error) {
	addr := fmt.Sprintf("127.0.0.1:%d", port)
	listener, err := net.Listen("tcp4", addr)
	switch {
	case errors.Is(err, errAddrInUse):
		return nil, &HeldError{Lock: addr, PID: askPID(addr)}
	case err != nil:
		return nil, err
	}
	done := make(chan struct{})
	go func() { // which also keeps the listener referenced
		defer close(done)
		tellPID(listener)
	}()
	return &held{release: func() error {
		defer func() { <-done }()
		return listener.Close()
	}}, nil
}

func tellPID(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, say; the port is still held
			time.Sleep(50 * time.Millisecond)
		default:
			fmt.Fprintf(conn, greeting, os.Getpid())
			conn.Close()
		}
	}
}

// askPID returns 0 unless a holder answers. It sends nothing.
func askPID(addr string) (pid int) {
	conn, err := net.DialTimeout("tcp4", addr, holderPatience)
	if err != nil {
		return 0
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(holderPatience))
	if _, err := fmt.Fscanf(conn, greeting, &pid); err != nil {
		return 0
	}
	return pid
}
