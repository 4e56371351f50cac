package instance

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// lockedFiles keeps locks referenced even if their application is not, because
// the collector would close the file, and so release the lock.
var lockedFiles sync.Map

// tryFile never removes the file: a copy that had opened the old one and a copy
// that created a new one would both get a lock.
func tryFile(path string) (*held, error) {
	if path == "" {
		executable, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("cannot name the lock file, so set Config.File: %w", err)
		}
		path = filepath.Join(sharedDir(), filepath.Base(executable)+".lock")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	switch won, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", path, err)
	case !won:
		return nil, &HeldError{Lock: path, PID: livePID(path)}
	}
	lockedFiles.Store(lock, nil)
	writePID(lock, fmt.Sprintln(os.Getpid()))
	return &held{release: func() error {
		defer lockedFiles.Delete(lock)
		writePID(lock, "")
		return lock.Unlock()
	}}, nil
}

// livePID returns the PID in the file, or 0 if there is none or it is a dead holder's.
func livePID(path string) int {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	if pid, _ := readPID(file); pid > 0 && alive(pid) {
		return pid
	}
	return 0
}

// readPID reports whether r holds nothing or a PID, and returns that PID.
func readPID(r io.Reader) (pid int, ok bool) {
	const tooLong = 16
	text, err := io.ReadAll(io.LimitReader(r, tooLong))
	if err != nil || len(text) == tooLong {
		return 0, false
	}
	pid, err = strconv.Atoi(strings.TrimSpace(string(text)))
	return pid, err == nil || len(text) == 0
}

// writePID does its best, since the lock holds without a PID. It writes through
// no symbolic link and over nothing but a PID, so a mistaken path loses no data.
func writePID(lock *flock.Flock, text string) {
	file, err := os.OpenFile(lock.Path(), os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	opened, openedErr := file.Stat()
	named, namedErr := os.Lstat(lock.Path())
	if openedErr != nil || namedErr != nil || !named.Mode().IsRegular() || !os.SameFile(opened, named) {
		return
	}
	if _, ok := readPID(file); ok && file.Truncate(0) == nil {
		_, _ = file.WriteAt([]byte(text), 0)
	}
}
