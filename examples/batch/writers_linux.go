package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// hasWriter reports whether a file is known to be open for writing, which is when
// the kernel refuses a read lease on it. It tells only the file's owner, or root.
func hasWriter(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() // which ends the lease
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
