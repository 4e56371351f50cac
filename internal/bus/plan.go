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
		return &step[E]{enqueue: handlerFor[E](q.lane.handler(subs))}
	}
	s := &step[E]{core: c, gate: subs[0].gate}
	for _, sub := range subs {
		s.listeners = append(s.listeners, listener[E]{sub, handlerFor[E](sub.listener)})
	}
	return s
}

// deliver runs s, which may be nil, and the steps after it.
func (s *step[E]) deliver(ctx context.Context, e E) (errs error) {
	for ; s != nil; s = s.next {
		var err error
		if s.enqueue != nil {
			err = s.enqueue(ctx, e)
		} else {
			err = s.callListeners(ctx, e, s.listeners)
		}
		if err != nil {
			errs = join(errs, err)
		}
	}
	return errs
}

// callListeners calls each of listeners, whatever the others do. Delivering
// looks for it on the stack.
func (s *step[E]) callListeners(ctx context.Context, e E, listeners []listener[E]) (errs error) {
	done := 0
	s.gate.enter()
	defer func() {
		if done < len(listeners) {
			errs = s.resume(ctx, e, listeners[done:], errs, recover())
		} else {
			s.gate.leave()
		}
	}()
	for i := range listeners {
		l := &listeners[i]
		if l.ended.Load() {
			if s.core.sealed() {
				errs = join(errs, l.failed(ErrClosed))
			}
		} else if err := l.fn(ctx, e); err != nil {
			errs = join(errs, l.failed(err))
		}
		done = i + 1
	}
	return errs
}

// resume finishes a callListeners in which listeners[0] panicked or called Goexit.
func (s *step[E]) resume(ctx context.Context, e E, listeners []listener[E], errs error, recovered any) error {
	defer s.gate.leave()
	errs = join(errs, listeners[0].failed(abortError(recovered)), s.callListeners(ctx, e, listeners[1:]))
	if recovered == nil {
		// The goroutine is ending, so Publish will neither go on nor return.
		s.core.OnError(join(errs, s.next.deliver(ctx, e)))
	}
	return errs
}

// join is errors.Join without nesting: the result has one error a listener.
func join(errs ...error) error {
	var flat []error
	for _, err := range errs {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			flat = append(flat, joined.Unwrap()...)
		} else {
			flat = append(flat, err)
		}
	}
	return errors.Join(flat...)
}
