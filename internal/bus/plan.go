package bus

import (
	"context"
	"errors"
	"reflect"
)

// step delivers an event to neighbours in delivery order that share a gate or
// a lane, so that they also share its cost. It never changes once made.
type step[E any] struct {
	core      *core
	gate      *gate
	listeners []listener[E]
	enqueue   func(context.Context, E) error // set instead of the two above
	next      *step[E]
}

type listener[E any] struct {
	*subscription
	fn func(context.Context, E) error
}

// newPlan returns the first step of event's delivery. The caller holds c.mu.
func newPlan[E any](c *core, event reflect.Type) *step[E] {
	subs := c.listenersOf(event)
	if len(subs) == 0 {
		return &step[E]{enqueue: func(context.Context, E) error { return nil }}
	}
	var first *step[E]
	for link := &first; len(subs) > 0; link = &(*link).next {
		n := 1
		for n < len(subs) && subs[n].gate == subs[0].gate && subs[n].event == subs[0].event {
			n++
		}
		*link, subs = newStep[E](c, subs[:n]), subs[n:]
	}
	return first
}

func newStep[E any](c *core, subs []*subscription) *step[E] {
	if q := subs[0].queue; q != nil {
		return &step[E]{enqueue: handlerFor[E](q.lane.sender(subs))}
	}
	s := &step[E]{core: c, gate: subs[0].gate}
	for _, sub := range subs {
		s.listeners = append(s.listeners, listener[E]{sub, handlerFor[E](sub.listener)})
	}
	return s
}

// deliver runs s and the steps after it.
func (s *step[E]) deliver(ctx context.Context, e E) error {
	var errs []error
	for ; s != nil; s = s.next {
		if s.enqueue != nil {
			if err := s.enqueue(ctx, e); err != nil {
				errs = append(errs, err)
			}
			continue
		}
		for i := 0; i < len(s.listeners); {
			i = s.callListeners(ctx, e, i, &errs)
		}
	}
	if errs == nil {
		return nil
	}
	return errors.Join(errs...)
}

// callListeners calls the listeners from index first on, until one panics, and
// returns the index to go on from. Delivering looks for it on the stack.
func (s *step[E]) callListeners(ctx context.Context, e E, first int, errs *[]error) (next int) {
	returned := false
	s.gate.enter()
	defer func() {
		s.gate.leave()
		if !returned {
			*errs = append(*errs, s.listeners[next].failed(panicError(recover())))
			next++
		}
	}()
	for next = first; next < len(s.listeners); next++ {
		l := &s.listeners[next]
		if l.ended.Load() {
			if s.core.sealed() {
				*errs = append(*errs, l.failed(ErrClosed))
			}
		} else if err := l.fn(ctx, e); err != nil {
			*errs = append(*errs, l.failed(err))
		}
	}
	returned = true
	return next
}
