package pool

import (
	"context"
	"fmt"
	"time"
)

// UnfinishedError reports what a pool still held when its time to drain ran out.
type UnfinishedError struct {
	Cancelled int    // tasks that were running, and whose context was cancelled
	Unstarted []Task // tasks that never ran, in order
	cause     error
}

func (e *UnfinishedError) Error() string {
	return fmt.Sprintf("out of time: cancelled %d running and dropped %d queued tasks", e.Cancelled, len(e.Unstarted))
}

// Unwrap returns the context error that ended the wait.
func (e *UnfinishedError) Unwrap() error { return e.cause }

// Shutdown refuses new tasks, those of waiting submitters too, and lets the
// accepted ones finish. It does not wait, and may be called again.
func (p *Pool) Shutdown() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open.Load() != nil {
		p.seal(nil)
		close(p.closed)
	}
}

// ShutdownNow shuts the pool down, cancels the running tasks' context and hands
// back the tasks that never ran, in order. It does not wait.
func (p *Pool) ShutdownNow() []Task {
	p.Shutdown()
	left, _ := p.abandon()
	return left.Unstarted
}

// Await blocks until the pool has been shut down and its last task has
// returned. If ctx ends first it returns ctx's error and changes nothing.
func (p *Pool) Await(ctx context.Context) error {
	if err := await(ctx, p.closed); err != nil {
		return err
	}
	last, _ := p.cut()
	return await(ctx, last.finished)
}

// Close waits for the quiet period, if there is one, shuts the pool down and
// waits for its tasks. When ctx is cancelled or nine tenths of its time are
// gone, Close escalates as ShutdownNow does, gives the cancelled tasks the rest
// of the time to return, and returns an [*UnfinishedError]. It may be called
// again. An application calls it for the pool of a [Module].
func (p *Pool) Close(ctx context.Context) error {
	if p.cfg.QuietPeriod > 0 {
		p.awaitQuiet(ctx)
	}
	p.Shutdown()
	return p.drain(ctx)
}

// drain waits for the tasks accepted so far, and abandons them shortly before
// the deadline so that they can unwind while what they use is still open.
func (p *Pool) drain(ctx context.Context) error {
	patience, cancel := shareOf(ctx, 0.9)
	defer cancel()
	accepted, _ := p.cut()
	err := await(patience, accepted.finished)
	if err == nil {
		return nil
	}
	left, unwound := p.abandon()
	left.cause = err
	stuck := await(ctx, unwound) != nil
	switch {
	case left.Cancelled == 0 && len(left.Unstarted) == 0:
		return nil
	case stuck:
		return fmt.Errorf("%w; not all have returned", left)
	}
	return left
}

// abandon empties the queue and cancels the running tasks, which have all returned
// when unwound is closed. Tasks accepted afterwards get a live context.
func (p *Pool) abandon() (left *UnfinishedError, unwound <-chan struct{}) {
	p.cut()
	p.mu.Lock()
	defer p.mu.Unlock()
	left = new(UnfinishedError)
	for _, b := range p.sealed {
		unstarted, running := b.empty()
		left.Unstarted = append(left.Unstarted, unstarted...)
		left.Cancelled += running
	}
	for _, b := range p.sealed {
		b.cancel()
	}
	return left, p.sealed[len(p.sealed)-1].finished
}

// awaitQuiet returns when the pool has been idle for the quiet period, has been
// shut down, or has reached the limit.
func (p *Pool) awaitQuiet(ctx context.Context) {
	ctx, cancelShare := shareOf(ctx, 0.5)
	defer cancelShare()
	ctx, cancelLimit := context.WithTimeout(ctx, p.cfg.QuietLimit)
	defer cancelLimit()
	for ctx.Err() == nil {
		accepted, open := p.cut()
		if open == nil || await(ctx, accepted.finished) != nil {
			return
		}
		select {
		case <-open.used:
		case <-ctx.Done():
		case <-p.closed:
		case <-time.After(p.cfg.QuietPeriod):
			return
		}
	}
}

// await waits for done or for the end of ctx, and prefers done.
func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
	}
	if isClosed(done) {
		return nil
	}
	return ctx.Err()
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// shareOf returns a context that ends after a fraction of the time ctx has left.
func shareOf(ctx context.Context, fraction float64) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(fraction*float64(time.Until(deadline))))
}
