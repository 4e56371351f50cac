package main

import (
	"errors"
	"time"
)

// Settings come from batch.yaml in the data folder and from BATCH_* variables.
type Settings struct {
	Workers      int
	InboxEvery   time.Duration
	MaxFileBytes int64 // follows a reload
}

func defaultSettings() Settings {
	return Settings{Workers: 4, InboxEvery: time.Second, MaxFileBytes: 10 << 20}
}

// Validate is called on each load.
func (s Settings) Validate() error {
	if s.Workers < 1 || s.InboxEvery <= 0 || s.MaxFileBytes < 1 {
		return errors.New("workers, inbox_every and max_file_bytes must be positive")
	}
	return nil
}
