package bus

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// sender puts events in some of a lane's queues.
type sender[T any] struct {
	*lane[T]
	boxes []*mailbox[T]
}

// newSender returns the sender to the queues of subs. The caller holds core.mu.
func (l *lane[T]) newSender(subs ...*subscription) *sender[T] {
	s := &sender[T]{lane: l}
	for _, sub := range subs {
		s.boxes = append(s.boxes, l.mailboxes[sub.queue])
	}
	return s
}

func (l *lane[T]) handler(subs []*subscription) handler {
	s := l.newSender(subs...)
	return newHandler(func(ctx context.Context, e T) error {
		l.mu.Lock()
		if (l.stagedFor == s && len(l.staged) < l.room) || s.beginStaging() {
			l.staged = append(l.staged, e)
			l.mu.Unlock()
			return nil
		}
		l.mu.Unlock()
		_, err := s.send(ctx, e)
		return err
	})
}

// beginStaging fails unless every queue takes events and has room. The caller
// holds the lane's lock.
func (s *sender[T]) beginStaging() bool {
	s.handOver()
	room := uint64(math.MaxInt)
	for _, m := range s.boxes {
		if room = min(room, m.room()); room == 0 || m.ended {
			return false
		}
	}
	for _, m := range s.boxes {
		m.rouse()
	}
	s.stagedFor, s.room = s, int(room)
	return true
}

// send puts e in each queue as soon as that one has room, so that a stuck
// listener keeps it from no other. It returns e's number in the last queue to
// accept it.
func (s *sender[T]) send(ctx context.Context, e T) (number uint64, err error) {
	var errs []error
	missed := false
	pending := make([]*mailbox[T], 0, 16)
	s.Lock()
	for _, m := range s.boxes {
		switch {
		case m.ended:
			missed = true
		case m.room() > 0:
			number = m.push(e)
		default:
			m.blocked++
			pending = append(pending, m)
		}
	}
	s.Unlock()
	if missed && s.core.sealed() {
		errs = append(errs, ErrClosed)
	}
	if len(pending) == 0 {
		return number, errors.Join(errs...)
	}

	w := s.core.newWaiter(ctx)
	settle := func(m *mailbox[T]) bool {
		m.watched.Store(true)
		taken := m.taken.Load()
		switch {
		case m.abandoned:
			errs = append(errs, m.sub.failed(ErrClosed))
		case m.ended || m.room() > 0:
			number = m.push(e)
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
	// Once ctx has ended, settle fails the rest, so this repeats at most once.
	for len(pending) > 0 {
		await(ctx, &s.progress, func() bool {
			pending = slices.DeleteFunc(pending, settle)
			return len(pending) == 0
		})
	}
	return number, errors.Join(errs...)
}
