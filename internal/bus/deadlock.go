package bus

import (
	"context"
	"sync"
)

// waitGraph records which asynchronous listeners wait for room in which queues,
// so that the wait that would complete a cycle can be refused.
type waitGraph struct {
	mu      sync.Mutex // taken last
	waiters map[*waiter]struct{}
}

// waiter is a blocked publish by an asynchronous listener. Any other publish
// cannot be part of a cycle, and has a nil waiter.
type waiter struct {
	graph *waitGraph
	from  *queue
	// full maps each awaited queue to its count of events taken when it was
	// found full. Once the count moves, the wait is about to be reconsidered.
	full map[*queue]uint64
}

// newWaiter knows a listener by its goroutine, or else by its context, which it
// may have passed to a goroutine that it waits for.
func (c *core) newWaiter(ctx context.Context) *waiter {
	from := c.callers.workerQueue()
	if from == nil {
		from, _ = ctx.Value(listenerKey{c}).(*queue)
	}
	if from == nil {
		return nil
	}
	return &waiter{graph: &c.waits, from: from, full: map[*queue]uint64{}}
}

// mayWaitFor records that w waits for q, unless q's listener waits for w's.
func (w *waiter) mayWaitFor(q *queue, taken uint64) bool {
	if w == nil {
		return true
	}
	g := w.graph
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.reaches(q, w.from, map[*queue]bool{}) {
		return false
	}
	if g.waiters == nil {
		g.waiters = map[*waiter]struct{}{}
	}
	g.waiters[w] = struct{}{}
	w.full[q] = taken
	return true
}

func (w *waiter) stopWaitingFor(q *queue) {
	if w == nil {
		return
	}
	w.graph.mu.Lock()
	defer w.graph.mu.Unlock()
	delete(w.full, q)
	if len(w.full) == 0 {
		delete(w.graph.waiters, w)
	}
}

func (g *waitGraph) reaches(from, to *queue, seen map[*queue]bool) bool {
	if from == to {
		return true
	}
	seen[from] = true
	for w := range g.waiters {
		if w.from != from {
			continue
		}
		for q, taken := range w.full {
			if !seen[q] && q.taken.Load() == taken && g.reaches(q, to, seen) {
				return true
			}
		}
	}
	return false
}
