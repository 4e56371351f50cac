package systemd

import (
	"fmt"
	"time"
)

// Config holds the module's settings. The zero value suits any unit.
type Config struct {
	// WatchdogInterval is the time between pings, if the unit has a WatchdogSec.
	// The default, and the most that is allowed, is half of WatchdogSec.
	WatchdogInterval time.Duration
}

func (c Config) validate() error {
	if c.WatchdogInterval < 0 {
		return fmt.Errorf("systemd: WatchdogInterval is negative: %v", c.WatchdogInterval)
	}
	return nil
}
