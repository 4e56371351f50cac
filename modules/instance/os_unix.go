//go:build unix

package instance

import (
	"errors"
	"syscall"
)

const errAddrInUse = syscall.EADDRINUSE

// sharedDir ignores TMPDIR, which differs between users and ways of starting.
func sharedDir() string { return "/tmp" }

func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
