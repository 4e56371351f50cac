package bus

import (
	"context"
	"errors"
)

// hold is the state of Hold and Release.
type hold struct {
	active   bool
	events   []func(context.Context) error
	releases int // so far; only the latest goes on delivering
}

// Hold makes Publish keep its event for Release and return nil.
func (b *Bus) Hold() {
	c := b.core
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hold.active = true
	c.discardPlans()
}

// Holding reports whether any held event awaits Release.
func (b *Bus) Holding() bool {
	b.core.mu.Lock()
	defer b.core.mu.Unlock()
	return len(b.core.hold.events) > 0
}

// Release delivers the held events in order to the present listeners, then those
// published meanwhile, ends holding and joins the errors. If a listener ends the
// goroutine, the remaining events are still delivered and the errors go to
// OnError. A later call takes the remaining events over from an earlier one.
func (b *Bus) Release(ctx context.Context) error {
	c := b.core
	c.mu.Lock()
	c.hold.releases++
	turn := c.hold.releases
	c.mu.Unlock()
	return c.release(ctx, turn)
}

func (c *core) release(ctx context.Context, turn int) error {
	var errs []error
	returned := false
	defer func() {
		if returned {
			return
		}
		if err := errors.Join(append(errs, c.release(ctx, turn))...); err != nil {
			c.OnError(err)
		}
	}()
	for deliver := c.nextHeld(turn); deliver != nil; deliver = c.nextHeld(turn) {
		if err := deliver(ctx); err != nil {
			errs = append(errs, err)
		}
	}
	returned = true
	return errors.Join(errs...)
}

func (c *core) nextHeld(turn int) func(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := &c.hold
	if h.releases != turn {
		return nil
	}
	if len(h.events) == 0 {
		h.active, h.events = false, nil
		return nil
	}
	next := h.events[0]
	h.events[0], h.events = nil, h.events[1:]
	return next
}
