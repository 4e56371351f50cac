package bus

import (
	"context"
	"errors"
)

var errGoexit = errors.New("called runtime.Goexit")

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
	m.work.L = &l.mu
	m.ctx, m.cancel = context.WithCancel(context.WithValue(b.core.Context, queueKey{b.core}, &m.queue))
	l.mailboxes[&m.queue] = m
	go runWorker(m.serve)
	return &m.queue
}

// push accepts e. The caller holds the lane's lock.
func (m *mailbox[T]) push(e T) {
	m.inbox = append(m.inbox, e)
	m.accepted++
	m.rouse()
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
		err := errGoexit
		if value := recover(); value != nil {
			err = panicError(value)
		}
		c.OnError(m.sub.failed(err))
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
	for _, e := range m.batch[taken-m.handled:] {
		if m.taken.Add(1)&abandonedBit != 0 {
			return false
		}
		if m.watched.Load() {
			m.watched.Store(false)
			broadcast(m.progress)
		}
		if err := m.fn(m.ctx, e); err != nil {
			m.view.core.OnError(m.sub.failed(err))
		}
	}
	return true
}

// nextBatch waits for more events, and reports false if none can come.
func (m *mailbox[T]) nextBatch() bool {
	clear(m.batch)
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
