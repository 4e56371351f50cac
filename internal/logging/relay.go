package logging

import (
	"context"
	"sync"
	"time"
)

const (
	// stallAfter is how long a write may take before writers stop waiting.
	stallAfter = 100 * time.Millisecond
	// mostQueued bounds the lines kept for an output that has stalled.
	mostQueued = 1 << 16
)

// relay performs writes in order on another goroutine, so that a writer can
// walk away from one that blocks. While the output keeps up, a write is
// complete when do returns.
type relay struct {
	hurry <-chan struct{} // until it is closed, writers wait as long as it takes

	mu      sync.Mutex // guards the rest
	queue   []write    // the first is in progress
	stalled bool
}

type write struct {
	do   func()
	done chan struct{}
}

func (r *relay) do(fn func()) {
	w := write{do: fn, done: make(chan struct{})}
	r.mu.Lock()
	stalled := r.stalled
	if stalled && len(r.queue) >= mostQueued {
		r.mu.Unlock()
		return
	}
	if r.queue = append(r.queue, w); len(r.queue) == 1 {
		go r.drain(w)
	}
	r.mu.Unlock()
	if stalled {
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

func (r *relay) drain(w write) {
	for more := true; more; {
		w.do()
		done := w.done

		r.mu.Lock()
		r.queue[0] = write{}
		r.queue = r.queue[1:]
		if more = len(r.queue) > 0; more {
			w = r.queue[0]
		} else {
			r.stalled = false
		}
		r.mu.Unlock()
		close(done)
	}
}

// flush waits for the queue to empty, for as long as it keeps moving.
func (r *relay) flush(ctx context.Context) (emptied bool) {
	for {
		r.mu.Lock()
		if len(r.queue) == 0 {
			r.mu.Unlock()
			return true
		}
		done := r.queue[0].done
		r.mu.Unlock()

		select {
		case <-done:
		case <-time.After(3 * stallAfter):
			return false
		case <-ctx.Done():
			return false
		}
	}
}
