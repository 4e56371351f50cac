package pool

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// A batch is the tasks accepted between two cuts. Each worker empties one batch
// before it turns to the next, so a pool can wait for the tasks accepted so far
// while it accepts more, with no bookkeeping for each task.
type batch struct {
	*queue
	ctx    context.Context // of its tasks
	cancel context.CancelFunc
	next   *batch // set before it is sealed; nil for the last batch

	firstOffer sync.Once
	used       chan struct{} // closed when a task is first offered
	remaining  atomic.Int64  // workers that are not past this batch
	finished   chan struct{} // closed when its tasks and all earlier ones are over
}

func (p *Pool) newBatch() *batch {
	b := &batch{
		queue:    newQueue(p.cfg.Queue),
		used:     make(chan struct{}),
		finished: make(chan struct{}),
	}
	b.ctx, b.cancel = context.WithCancel(p.values)
	b.remaining.Store(int64(p.cfg.Workers))
	return b
}

func (b *batch) markUsed() { b.firstOffer.Do(func() { close(b.used) }) }

// leave is called once by each worker, when it finds the batch sealed and empty.
func (b *batch) leave() {
	if b.remaining.Add(-1) == 0 {
		close(b.finished)
	}
}

// cut returns the batch that ends with the last task accepted so far, and the
// one that takes later tasks, which is nil after Shutdown.
func (p *Pool) cut() (accepted, open *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open.Load() != nil {
		p.seal(p.newBatch())
	}
	return p.sealed[len(p.sealed)-1], p.open.Load()
}

// seal ends the open batch and puts next in its place. mu is held.
func (p *Pool) seal(next *batch) {
	b := p.open.Swap(next)
	b.next = next
	b.seal()
	p.sealed = append(slices.DeleteFunc(p.sealed, func(old *batch) bool { return isClosed(old.finished) }), b)
}
