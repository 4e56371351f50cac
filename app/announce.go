package app

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/step"
)

// Each listener of a context event is a step of its own, so that one which
// hangs or panics silences no other.

var heldEvents = step.Label{Action: "deliver", Subject: "the events published while building"}

func deliveryLabel[E events.ContextEvent](d bus.Delivery) step.Label {
	return step.Label{Action: "deliver " + reflect.TypeFor[E]().Name() + " to", Subject: d.Listener}
}

// announce delivers an event of a start. Once ctx has ended or a listener has
// failed, the remaining ones still hear it if they are quick, with a context
// that tells them so.
func announce[E events.ContextEvent](ctx context.Context, p *parts, event E) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var (
		errs     []error
		lastOne  time.Time
		cutShort bool
	)
	for _, d := range bus.Deliveries(p.bus, event) {
		if ctx.Err() != nil && lastOne.IsZero() {
			lastOne = time.Now().Add(min(p.steps.CloseTimeout/20, time.Second))
		}
		if ctx.Err() != nil && time.Now().After(lastOne) {
			cutShort = true
			break
		}
		ok, err := p.steps.Attempt(ctx, step.Go(ctx, deliveryLabel[E](d), d.Call, nil))
		if cutShort = cutShort || !ok; err != nil {
			errs = append(errs, err)
			abort(err)
		}
	}
	if cutShort && errs == nil {
		return context.Cause(ctx) // the listeners only echoed it
	}
	return errors.Join(errs...)
}

// announceWithin delivers an event of a stop or a close, and waits for
// asynchronous listeners too, since the components are about to go.
func announceWithin[E events.ContextEvent](ctx context.Context, p *parts, budget step.Budget, event E) error {
	deliveries := bus.Deliveries(p.bus, event)
	var errs []error
	for i, d := range deliveries {
		share := budget.Share(len(deliveries)-i+laterSteps, 0)
		_, err := p.steps.Within(ctx, share, deliveryLabel[E](d), func(ctx context.Context) error {
			if err := d.Call(ctx); err != nil || d.Flush == nil {
				return err
			}
			return d.Flush(ctx)
		})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
