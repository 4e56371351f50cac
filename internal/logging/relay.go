package logging

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// stallAfter is how long a write may take before writers stop waiting.
	stallAfter = 100 * time.Millisecond
	// stuckAfter is how long a write may take before a flush stops waiting.
	stuckAfter = time.Second
	// mostQueued bounds the lines kept for an output that has stalled.
	mostQueued = 1 << 16
)

// relay performs writes in order on another goroutine, so that a writer can
// walk away from one that blocks. While the output keeps up, a write is
// complete when do returns.
type relay struct {
	hurry <-chan struct{} // until it is closed, writers wait as long as it takes

	mu      sync.Mutex // guards the rest
	queue   []*write   // the first is in progress
	stalled bool
}

type write struct {
	do   func()
	done chan struct{}
}

// add queues a write, and returns it if it is worth waiting for.
func (r *relay) add(fn func()) *write {
	w := &write{do: fn, done: make(chan struct{})}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stalled && len(r.queue) >= mostQueued {
		return nil
	}
	if r.queue = append(r.queue, w); len(r.queue) == 1 {
		go r.perform(w)
	}
	if r.stalled {
		return nil
	}
	return w
}

func (r *relay) do(fn func()) {
	w := r.add(fn)
	if w == nil {
		return
	}
	select {
	case <-w.done:
		return
	case <-r.hurry:
	}
	select {
	case <-w.done:
	case <-time.After(stallAfter):
		r.mu.Lock()
		r.stalled = len(r.queue) > 0
		r.mu.Unlock()
	}
}

// perform gives each write a goroutine, so that a logger which panics or ends
// its goroutine loses that line and nothing else.
func (r *relay) perform(w *write) {
	defer func() {
		_ = recover() // the place to report it is what has failed
		r.mu.Lock()
		defer r.mu.Unlock()
		r.queue[0] = nil
		if r.queue = r.queue[1:]; len(r.queue) > 0 {
			go r.perform(r.queue[0])
		} else {
			r.stalled = false
		}
		close(w.done)
	}()
	w.do()
}

func (r *relay) queued() []*write {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.queue)
}

// flush waits for the writes queued so far, for as long as they keep moving.
func (r *relay) flush(ctx context.Context) (written bool) {
	for _, w := range r.queued() {
		select {
		case <-w.done:
		case <-time.After(stuckAfter):
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}
