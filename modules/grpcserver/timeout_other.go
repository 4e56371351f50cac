//go:build !linux

package grpcserver

import "syscall"

// setUserTimeout does nothing: gRPC sets that option on Linux only.
func setUserTimeout(syscall.Conn) {}
