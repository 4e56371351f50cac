package bus

import (
	"context"
	"reflect"
	"sync/atomic"
)

// route delivers the events of one type, which it receives as Es.
type route[E any] struct {
	// plan is nil when a publish must consult the bus: after
	// a change of listeners, while holding, and from Close on.
	plan  atomic.Pointer[plan[E]]
	core  *core
	event reflect.Type
}

func (r *route[E]) discardPlan() { r.plan.Store(nil) }

func (r *route[E]) publish(ctx context.Context, e E) error {
	if r == nil || ctx == nil {
		return r.publishUnplanned(ctx, e)
	}
	switch p := r.plan.Load(); {
	case p == nil:
		return r.publishUnplanned(ctx, e)
	case p.exit == nil && len(p.steps) == 1:
		return p.steps[0].call(ctx, e) // it only enqueues, so there is nothing to recover
	default:
		return p.deliver(ctx, e, 0, nil)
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
		return r.publishHeld(ctx, e)
	}
	plan := newPlan[E](c, r.event)
	r.plan.Store(plan)
	c.mu.Unlock()
	return plan.deliver(ctx, e, 0, nil)
}

// deliverNow delivers e to the present listeners, whatever the state of the bus.
func (r *route[E]) deliverNow(ctx context.Context, e E) error {
	r.core.mu.Lock()
	plan := newPlan[E](r.core, r.event)
	r.core.mu.Unlock()
	return plan.deliver(ctx, e, 0, nil)
}
