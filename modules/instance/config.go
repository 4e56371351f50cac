package instance

import (
	"errors"
	"fmt"
	"math"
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

func (c Config) validate() error {
	switch {
	case c.File != "" && c.Port != 0:
		return errors.New("instance: set File or Port, not both")
	case c.Port < 0 || c.Port > math.MaxUint16:
		return fmt.Errorf("instance: %d is not a port", c.Port)
	}
	return nil
}
