package testkit

import (
	"context"
	"time"
)

// Sleeps returns a step that takes d, unless its context ends first.
func Sleeps(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
