package pool

import (
	"cmp"
	"fmt"
	"runtime"
	"time"
)

// Config holds a pool's settings. The zero value works. No setting may be
// negative, and neither size may exceed 1,048,576.
type Config struct {
	// Workers is how many tasks may run at once. The default is GOMAXPROCS.
	Workers int

	// Queue is how many tasks may wait for a worker. The default is 1024.
	Queue int

	// QuietPeriod makes Close go on accepting tasks until the pool has been
	// idle for this long. By default Close refuses new tasks at once.
	QuietPeriod time.Duration

	// QuietLimit ends that wait on a pool that stays busy. The default is ten
	// quiet periods. The wait never takes more than half of Close's time.
	QuietLimit time.Duration
}

const sizeLimit = 1 << 20

func (c Config) validate() error {
	if c.Workers < 0 || c.Queue < 0 || c.QuietPeriod < 0 || c.QuietLimit < 0 {
		return fmt.Errorf("pool: settings cannot be negative: %+v", c)
	}
	if max(c.Workers, c.Queue) > sizeLimit {
		return fmt.Errorf("pool: Workers and Queue are allocated at once and cannot exceed %d: %+v", sizeLimit, c)
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.Workers = cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	c.Queue = cmp.Or(c.Queue, 1024)
	c.QuietLimit = cmp.Or(c.QuietLimit, 10*c.QuietPeriod)
	return c
}
