package bus

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// maxRounds bounds how many generations of follow-up events Close waits for, so
// that a listener that always publishes again cannot keep the bus open.
const maxRounds = 64

// closing is the state of the one close that all callers of Close share.
type closing struct {
	followUps atomic.Uint64 // events that listeners have published since it began
	sealed    atomic.Bool   // not even listeners may publish
	giveUp    context.CancelCauseFunc
	done      chan struct{}
	err       error // set before done is closed
}

// Close closes the whole bus. It refuses publishes with ErrClosed at once,
// except those of listeners, delivers what is held or queued, and drains every
// view that is not drained yet. The first caller whose ctx ends makes it give up
// as Drain does. All callers get the same result, except that from inside a
// listener Close only begins the close and returns nil.
func (b *Bus) Close(ctx context.Context) error {
	if !b.usable() {
		return errNoBus
	}
	if ctx == nil {
		return errNilContext
	}
	cl := b.beginClose()
	if b.core.fromListener(ctx) {
		return nil
	}
	select {
	case <-cl.done:
	case <-ctx.Done():
		cl.giveUp(contextError(ctx))
		<-cl.done
	}
	return cl.err
}

func (b *Bus) beginClose() *closing {
	c := b.core
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing == nil {
		ctx, giveUp := context.WithCancelCause(context.WithoutCancel(c.Context))
		cl := &closing{giveUp: giveUp, done: make(chan struct{})}
		c.closing = cl
		c.discardPlans()
		c.changed.Broadcast()
		go func() {
			defer close(cl.done)
			defer giveUp(nil)
			cl.err = b.runClose(ctx, cl)
		}()
	}
	return c.closing
}

// runClose returns soon after ctx ends. No view is added while it runs.
func (b *Bus) runClose(ctx context.Context, cl *closing) error {
	c, began := b.core, time.Now()
	b.releaseForClose(ctx)
	for range maxRounds {
		before := cl.followUps.Load()
		c.catchUp(ctx)
		if ctx.Err() != nil || cl.followUps.Load() == before {
			break
		}
	}
	cl.sealed.Store(true)
	heldErr := c.dropHeld(ctx)
	w := c.end(c.views...)
	w.await(ctx)
	return errors.Join(heldErr, c.conclude(w, began, context.Cause(ctx)))
}

// releaseForClose delivers held events from a goroutine that a listener may keep.
func (b *Bus) releaseForClose(ctx context.Context) {
	if !b.Holding() {
		return
	}
	waiting, done := context.WithCancel(ctx)
	go func() {
		defer done()
		if err := b.Release(ctx); err != nil {
			b.core.OnError(err)
		}
	}()
	<-waiting.Done()
}

func (c *core) dropHeld(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := len(c.hold.events)
	if n == 0 {
		return nil
	}
	c.hold.events = nil
	return fmt.Errorf("events: %s while held: %w", undelivered(uint64(n)), context.Cause(ctx))
}

// catchUp waits for the calls in flight and the events queued so far.
func (c *core) catchUp(ctx context.Context) {
	c.mu.Lock()
	w := workloadOf(c.views)
	c.mu.Unlock()
	for _, g := range w.gates {
		g.awaitIdle(ctx)
	}
	for _, q := range w.queues {
		_ = q.flush(ctx, q.backlog()) // conclude reports what is left
	}
}

// sealed reports whether Close has ended, or is ending, every subscription.
func (c *core) sealed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closing != nil && c.closing.sealed.Load()
}
