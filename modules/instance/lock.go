package instance

import (
	"errors"
	"fmt"
	"time"
)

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

// held is a lock that this process holds.
type held struct{ release func() error }

func (h *held) Close() error { return h.release() }

// holderPatience bounds the wait for a holder to say who it is. One that has
// only just won has not done so yet, and two that race for a port can both lose.
const holderPatience = 500 * time.Millisecond

func acquire(cfg Config) (*held, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(holderPatience)
	for {
		lock, err := cfg.tryLock()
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
