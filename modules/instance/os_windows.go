package instance

import (
	"os"

	"golang.org/x/sys/windows"
)

const errAddrInUse = windows.WSAEADDRINUSE

func sharedDir() string { return os.TempDir() }

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}
