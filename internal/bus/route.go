package bus

import (
	"context"
	"reflect"
	"sync/atomic"
)

// route delivers the events of one type, which it receives as Es.
type route[E any] struct {
	// plan is the first step, or nil when a publish must consult the bus: after
	// a change of listeners, while holding, and from Close on.
	plan  atomic.Pointer[step[E]]
	core  *core
	event reflect.Type
}

func (r *route[E]) discardPlan() { r.plan.Store(nil) }

// publish runs a plan of one step itself, which saves the common case a call.
func (r *route[E]) publish(ctx context.Context, e E) error {
	if r == nil || ctx == nil {
		return r.publishUnplanned(ctx, e)
	}
	s := r.plan.Load()
	switch {
	case s == nil:
		return r.publishUnplanned(ctx, e)
	case s.next != nil:
		return s.deliver(ctx, e)
	case s.enqueue != nil:
		return s.enqueue(ctx, e)
	default:
		return s.callListeners(ctx, e, s.listeners)
	}
}

func (r *route[E]) publishUnplanned(ctx context.Context, e E) error {
	switch {
	case r == nil:
		return errNoRoute
	case ctx == nil:
		return errNilContext
	case r.event.Kind() == reflect.Interface:
		event := reflect.TypeOf(e)
		if event == nil {
			return errNilEvent
		}
		return routeFor[any](r.core, &r.core.dynamic, event).publish(ctx, e)
	}

	c := r.core
	c.mu.Lock()
	if closing := c.closing; closing != nil {
		c.mu.Unlock()
		if closing.sealed.Load() || !c.fromListener(ctx) {
			return ErrClosed
		}
		defer closing.followUps.Add(1)
		return r.deliverNow(ctx, e)
	}
	if c.hold.active {
		c.hold.events = append(c.hold.events, r.deferred(e))
		c.mu.Unlock()
		return nil
	}
	plan := newPlan[E](c, r.event)
	r.plan.Store(plan)
	c.mu.Unlock()
	return plan.deliver(ctx, e)
}

// deferred is a function of its own so that only held events move to the heap.
func (r *route[E]) deferred(e E) func(context.Context) error {
	return func(ctx context.Context) error { return r.deliverNow(ctx, e) }
}

// deliverNow delivers e to the present listeners, whatever the state of the bus.
func (r *route[E]) deliverNow(ctx context.Context, e E) error {
	r.core.mu.Lock()
	plan := newPlan[E](r.core, r.event)
	r.core.mu.Unlock()
	return plan.deliver(ctx, e)
}
