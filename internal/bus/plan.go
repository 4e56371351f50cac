package bus

import (
	"context"
	"errors"
	"reflect"
)

// plan delivers one type of event. It never changes once made.
type plan[E any] struct {
	core  *core
	steps []step[E]
	exit  *door // nil unless the last step is in a gate
}

// step calls a synchronous listener, or enqueues for asynchronous ones that are
// neighbours in delivery order and share a lane.
type step[E any] struct {
	door *door // nil if the publish is in the right gate already
	sub  *subscription
	call func(context.Context, E) error
}

// newPlan plans event's delivery. The caller holds c.mu.
func newPlan[E any](c *core, event reflect.Type) *plan[E] {
	p, at := &plan[E]{core: c}, c.outside
	for subs := c.listenersOf(event); len(subs) > 0; {
		sub, n := subs[0], 1
		if q := sub.queue; q != nil {
			for n < len(subs) && subs[n].queue != nil && subs[n].event == sub.event {
				n++
			}
			// One stand-in for them all, which never ends and has no name.
			sub = &subscription{gate: c.outside, listener: q.lane.handler(subs[:n])}
		}
		p.steps = append(p.steps, step[E]{at.doorTo(sub.gate), sub, handlerFor[E](sub.listener)})
		at, subs = sub.gate, subs[n:]
	}
	p.exit = at.doorTo(c.outside)
	return p
}

// deliver runs the steps from number next on, whatever each does, and joins
// their failures to earlier. Delivering looks for it on the stack.
func (p *plan[E]) deliver(ctx context.Context, e E, next int, earlier error) (errs error) {
	errs = earlier
	defer func() {
		if next < len(p.steps) {
			errs = p.resume(ctx, e, next, errs, recover())
		}
	}()
	steps := p.steps
	for i := next; i < len(steps); i++ {
		s := &steps[i]
		if s.door != nil {
			s.door.pass()
		}
		if s.sub.ended.Load() {
			if p.core.sealed() {
				errs = join(errs, s.sub.failed(ErrClosed))
			}
		} else if err := s.call(ctx, e); err != nil {
			errs = join(errs, s.sub.failed(err))
		}
		next = i + 1
	}
	if p.exit != nil {
		p.exit.pass()
	}
	return errs
}

// resume finishes a delivery whose step number at panicked or called Goexit.
func (p *plan[E]) resume(ctx context.Context, e E, at int, errs error, recovered any) error {
	errs = p.deliver(ctx, e, at+1, join(errs, p.steps[at].sub.failed(abortError(recovered))))
	if recovered == nil {
		p.core.OnError(errs) // the goroutine is ending, so Publish will not return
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
