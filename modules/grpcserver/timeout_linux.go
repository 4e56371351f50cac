package grpcserver

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// userTimeout is gRPC's default keepalive timeout.
const userTimeout = 20 * time.Second

// setUserTimeout does what gRPC does for a bare *net.TCPConn and skips for a
// wrapped one: it bounds the wait for a dead peer to acknowledge data. A socket
// that is not TCP refuses the option, and needs none.
func setUserTimeout(socket syscall.Conn) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(userTimeout.Milliseconds()))
		})
	}
}
