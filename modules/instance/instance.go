// Package instance lets only one copy of a program run on a host.
//
// [Module] takes a lock before any other constructor runs and releases it after
// everything else has closed. The operating system holds the lock, so it is free
// as soon as its holder dies, even by SIGKILL. A second copy fails to start with
// a [*HeldError].
package instance

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ebb/ebb/app"
)

// Config says what to lock: a file or a port. The zero value locks a file named
// after the executable, such as /tmp/myservice.lock.
type Config struct {
	// File is the lock file. It and its folder are created if need be, and never
	// removed. While locked it holds the PID, unless it has other contents.
	File string

	// Port, in place of File, is a TCP port on 127.0.0.1 to hold. It tells the
	// PID to whoever connects.
	Port int
}

// HeldError says that another process holds the lock.
type HeldError struct {
	Lock string // the file's path, or the address
	PID  int    // the holder's, or 0 if it could not be learnt
}

func (e *HeldError) Error() string {
	if e.PID == 0 {
		return fmt.Sprintf("%s is held by another process", e.Lock)
	}
	return fmt.Sprintf("already running: %s is held by PID %d", e.Lock, e.PID)
}

// Module holds the lock for the whole life of the application, App.Stop
// included. It waits for no holder to leave. An application may hold several.
func Module(config Config) app.Option {
	if err := config.validate(); err != nil {
		return app.Error(err)
	}
	return module(func() (*held, error) { return acquire(config) })
}

// ModuleFrom is [Module] with settings taken from the application's C. C and its
// dependencies are built before the lock is taken, so they should change nothing.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("instance.ModuleFrom: the settings function is nil"))
	}
	return module(func(c C) (*held, error) { return acquire(settings(c)) })
}

func module(constructor any) app.Option {
	return app.Module("instance", app.Component(constructor, app.Private(), app.First(), app.InPhase(math.MinInt)))
}

func (c Config) validate() error {
	switch {
	case c.File != "" && c.Port != 0:
		return errors.New("instance: set File or Port, not both")
	case c.Port < 0 || c.Port > math.MaxUint16:
		return fmt.Errorf("instance: %d is not a port", c.Port)
	}
	return nil
}

// held is a lock that this process holds.
type held struct{ release func() error }

func (h *held) Close() error { return h.release() }

// holderPatience bounds the wait for a holder to say who it is. One that has
// only just won has not done so yet, and two that race for a port can both lose.
const holderPatience = 500 * time.Millisecond

func acquire(config Config) (*held, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(holderPatience)
	for {
		lock, err := config.tryLock()
		holder, isHeld := errors.AsType[*HeldError](err)
		if !isHeld || holder.PID != 0 || time.Now().After(deadline) {
			return lock, err
		}
		time.Sleep(holderPatience / 20)
	}
}

func (c Config) tryLock() (*held, error) {
	if c.Port != 0 {
		return tryPort(c.Port)
	}
	return tryFile(c.File)
}
