package schedule

import (
	"cmp"
	"fmt"
	"time"
)

// Config holds the scheduler's settings. The zero value works.
type Config struct {
	// TimeZone is the IANA name of the zone that cron expressions are read in,
	// such as "UTC" or "Europe/Rome". The default is the local zone.
	TimeZone string

	// Paused holds all jobs until Resume is called.
	Paused bool
}

func (c Config) location() (*time.Location, error) {
	location, err := time.LoadLocation(cmp.Or(c.TimeZone, "Local"))
	if err != nil {
		return nil, fmt.Errorf("schedule: TimeZone: %w", err)
	}
	return location, nil
}
