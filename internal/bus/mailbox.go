package bus

import (
	"context"
	"errors"
	"runtime"
)

// mailbox holds a queue's events and runs its worker. Publishers append to the
// inbox and the worker swaps it for its spent batch, so it takes the lock once
// a batch, and memory grows only as far as the queue really fills.
type mailbox[T any] struct {
	inbox []T // guarded by the lane's lock
	queue
	batch []T // the worker's own: the events after number handled
	fn    func(context.Context, T) error
}

// startQueue starts the worker for s. The caller holds core.mu.
func startQueue[T any](b *Bus, s *subscription, fn func(context.Context, T) error, limit int) *queue {
	l := laneFor[T](b.core)
	m := &mailbox[T]{fn: fn, queue: queue{sub: s, view: b, lane: l, limit: uint64(limit), progress: &l.progress}}
	m.work.L = l
	m.ctx, m.cancel = context.WithCancel(context.WithValue(b.core.Context, listenerKey{b.core}, &m.queue))
	l.mailboxes[&m.queue] = m
	go runWorker(m.serve)
	return &m.queue
}

// push accepts events and returns the number of the last. The caller holds the
// lane's lock.
func (m *mailbox[T]) push(events ...T) uint64 {
	m.inbox = append(m.inbox, events...)
	m.accepted += uint64(len(events))
	m.rouse()
	return m.accepted
}

// serve delivers events until the queue is finished. If the listener panics or
// ends the goroutine, a new one carries on with the next event.
func (m *mailbox[T]) serve() {
	c := m.view.core
	defer c.callers.enter(&m.queue)()
	returned := false
	defer func() {
		if returned {
			return
		}
		defer func() { go runWorker(m.serve) }()
		c.OnError(m.sub.failed(abortError(recover())))
	}()
	for m.deliverBatch() && m.nextBatch() {
		continue
	}
	returned = true
	m.finish()
}

// deliverBatch delivers the rest of the batch, unless the queue is abandoned.
func (m *mailbox[T]) deliverBatch() bool {
	taken := m.taken.Load()
	if taken&abandonedBit != 0 {
		return false
	}
	fn, ctx := m.fn, m.ctx // off the cache lines that publishers write
	for _, e := range m.batch[taken-m.handled:] {
		if m.taken.Add(1)&abandonedBit != 0 {
			return false
		}
		if m.watched.Load() {
			m.watched.Store(false)
			broadcast(m.progress)
		}
		// Whoever cancelled ctx reports that, so an echo of it is no news.
		if err := fn(ctx, e); err != nil && (m.taken.Load()&abandonedBit == 0 || !errors.Is(err, context.Canceled)) {
			m.view.core.OnError(m.sub.failed(err))
		}
	}
	return true
}

// nextBatch waits for more events, and reports false if none can come.
func (m *mailbox[T]) nextBatch() bool {
	clear(m.batch)
	if n := uint64(len(m.batch)); n > 1 && n < m.limit/2 {
		// The worker is outrunning a stream. Let the next batch grow instead of
		// fighting the publisher for the lock.
		runtime.Gosched()
	}
	m.work.L.Lock()
	defer m.work.L.Unlock()
	m.handled += uint64(len(m.batch))
	if m.watched.Load() {
		m.progress.Broadcast()
	}
	for len(m.inbox) == 0 {
		if m.abandoned || m.ended && m.blocked == 0 {
			return false
		}
		m.asleep = true
		m.work.Wait()
	}
	m.batch, m.inbox = m.inbox, m.batch[:0]
	return true
}

func (m *mailbox[T]) finish() {
	m.cancel()
	c := m.view.core
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(m.view.queues, &m.queue)
	delete(laneFor[T](c).mailboxes, &m.queue)

	m.work.L.Lock()
	defer m.work.L.Unlock()
	m.finished = true
	m.batch, m.inbox = nil, nil
	m.progress.Broadcast()
}
