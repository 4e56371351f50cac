package bus

import (
	"context"
	"errors"
	"fmt"
)

const (
	// maxHeld bounds the events held before a Release, and again those added to
	// one, which therefore ends even if a listener always publishes again.
	maxHeld = 1 << 20
	// maxLate is how many events a Release gains before other goroutines wait for
	// it. They do not wait at once, as they may hold a lock that a listener needs.
	maxLate = 1024
)

// hold is the state of Hold and Release.
type hold struct {
	active   bool
	events   []func(context.Context) error
	added    int    // events since Hold or Release
	releaser string // the goroutine of the latest Release, which alone goes on delivering
}

// Hold makes Publish keep its event for Release and return nil, up to maxHeld.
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

// publishHeld publishes while holding. It unlocks core.mu, which the caller holds.
func (r *route[E]) publishHeld(ctx context.Context, e E) error {
	c, h := r.core, &r.core.hold
	besideRelease := h.releaser != "" && h.releaser != goroutineID()
	switch {
	case besideRelease && c.announced(ctx):
		// Release may be waiting for this listener, which must not wait in turn.
		c.mu.Unlock()
		return r.deliverNow(ctx, e)
	case besideRelease && h.added >= maxLate:
		c.mu.Unlock()
		if !await(ctx, &c.changed, func() bool { return !h.active || c.closing != nil }) {
			return fmt.Errorf("events: earlier events are still held: %w", contextError(ctx))
		}
		return r.publish(ctx, e)
	}
	defer c.mu.Unlock()
	if h.added == maxHeld {
		return fmt.Errorf("events: cannot hold more than %d events until the application is built: %w", maxHeld, ErrQueueFull)
	}
	h.added++
	h.events = append(h.events, func(ctx context.Context) error { return r.deliverNow(ctx, e) })
	return nil
}

// Release delivers the held events in order to the present listeners, then those
// held meanwhile, ends holding and joins the errors. If a listener ends the
// goroutine, the remaining events are still delivered and the errors go to
// OnError. A later call takes the remaining events over from an earlier one.
func (b *Bus) Release(ctx context.Context) error {
	c, id := b.core, goroutineID()
	c.mu.Lock()
	c.hold.releaser, c.hold.added = id, 0
	c.mu.Unlock()
	return c.release(context.WithValue(ctx, listenerKey{c}, (*queue)(nil)), id)
}

func (c *core) release(ctx context.Context, releaser string) error {
	var errs []error
	returned := false
	defer func() {
		if returned {
			return
		}
		if err := errors.Join(append(errs, c.release(ctx, releaser))...); err != nil {
			c.OnError(err)
		}
	}()
	for deliver := c.nextHeld(releaser); deliver != nil; deliver = c.nextHeld(releaser) {
		if err := deliver(ctx); err != nil {
			errs = append(errs, err)
		}
	}
	returned = true
	return errors.Join(errs...)
}

func (c *core) nextHeld(releaser string) func(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := &c.hold
	if h.releaser != releaser {
		return nil
	}
	if len(h.events) == 0 {
		*h = hold{}
		c.changed.Broadcast()
		return nil
	}
	next := h.events[0]
	h.events[0], h.events = nil, h.events[1:]
	return next
}
