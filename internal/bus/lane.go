package bus

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// lane is the one lock behind the queues of all asynchronous listeners of T.
type lane[T any] struct {
	mu        sync.Mutex
	progress  sync.Cond
	core      *core
	mailboxes map[*queue]*mailbox[T] // guarded by core.mu
}

// anyLane is a *lane[T] for some T. Callers of its methods hold core.mu.
type anyLane interface {
	// sender returns a handler that puts an event in the queues of subs.
	sender(subs []*subscription) handler
	// delivery returns the Delivery of e to q.
	delivery(q *queue, e any) Delivery
}

// laneFor returns T's lane. The caller holds c.mu.
func laneFor[T any](c *core) *lane[T] {
	l, ok := c.lanes[reflect.TypeFor[T]()].(*lane[T])
	if !ok {
		l = &lane[T]{core: c, mailboxes: map[*queue]*mailbox[T]{}}
		l.progress.L = &l.mu
		c.lanes[reflect.TypeFor[T]()] = l
	}
	return l
}

func (l *lane[T]) sender(subs []*subscription) handler {
	boxes := make([]*mailbox[T], len(subs))
	for i, s := range subs {
		boxes[i] = l.mailboxes[s.queue]
	}
	return newHandler(func(ctx context.Context, e T) error {
		l.mu.Lock()
		for i, m := range boxes {
			if m.ended || !m.hasRoom() {
				_, err := l.sendAndUnlock(ctx, e, boxes[i:])
				return err
			}
			m.push(e)
		}
		l.mu.Unlock()
		return nil
	})
}

// sendAndUnlock puts e in each of boxes as soon as that one has room, so that a
// stuck listener keeps it from no other. It returns e's number in the last queue
// to accept it. The caller holds l.mu.
func (l *lane[T]) sendAndUnlock(ctx context.Context, e T, boxes []*mailbox[T]) (number uint64, err error) {
	var errs []error
	missed := false
	pending := make([]*mailbox[T], 0, 16)
	for _, m := range boxes {
		switch {
		case m.ended:
			missed = true
		case m.hasRoom():
			m.push(e)
			number = m.accepted
		default:
			m.blocked++
			pending = append(pending, m)
		}
	}
	l.mu.Unlock()
	if missed && l.core.sealed() {
		errs = append(errs, ErrClosed)
	}
	if len(pending) == 0 {
		return number, errors.Join(errs...)
	}

	w := l.core.newWaiter(ctx)
	settle := func(m *mailbox[T]) bool {
		m.watched.Store(true)
		taken := m.taken.Load()
		switch {
		case m.abandoned:
			errs = append(errs, m.sub.failed(ErrClosed))
		case m.ended || m.hasRoom():
			m.push(e)
			number = m.accepted
		case ctx.Err() != nil:
			errs = append(errs, m.sub.failed(fmt.Errorf("the queue is full: %w", contextError(ctx))))
		case !w.mayWaitFor(&m.queue, taken):
			errs = append(errs, m.sub.failed(ErrQueueFull))
		default:
			return false
		}
		m.blocked--
		w.stopWaitingFor(&m.queue)
		return true
	}
	settled := func() bool {
		pending = slices.DeleteFunc(pending, settle)
		return len(pending) == 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !await(ctx, &l.progress, settled) {
		settled()
	}
	return number, errors.Join(errs...)
}

// contextError says why ctx ended, matching both its Err and its cause. It is
// nil while ctx is live.
func contextError(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
