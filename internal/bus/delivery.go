package bus

import (
	"context"
	"reflect"
	"sync/atomic"
)

// Delivery is one event on its way to one listener. Its errors do not name the
// listener, except those of a full queue.
type Delivery struct {
	Listener string
	// Call runs a synchronous listener, without recovering, or enqueues for an
	// asynchronous one. It does nothing if the subscription has ended since.
	Call func(context.Context) error
	// Flush waits until the listener has handled what Call enqueued; its error
	// goes to OnError as usual. Flush is nil for a synchronous listener.
	Flush func(context.Context) error
}

// Deliveries returns a Delivery for each listener that would hear e, in
// delivery order, whether or not the bus is holding.
func Deliveries[E any](b *Bus, e E) []Delivery {
	event := reflect.TypeOf(e)
	if event == nil {
		return nil
	}
	c := b.core
	c.mu.Lock()
	defer c.mu.Unlock()
	var deliveries []Delivery
	for _, s := range c.listenersOf(event) {
		if s.queue != nil {
			deliveries = append(deliveries, s.queue.lane.delivery(s, e))
		} else {
			deliveries = append(deliveries, c.delivery(s, e))
		}
	}
	return deliveries
}

func (c *core) delivery(s *subscription, e any) Delivery {
	entrance, exit := c.outside.doorTo(s.gate), s.gate.doorTo(c.outside)
	return Delivery{Listener: s.name, Call: func(ctx context.Context) error {
		defer c.callers.enter(nil)()
		entrance.pass()
		defer exit.pass()
		if s.ended.Load() {
			return nil
		}
		return s.listener.boxed(ctx, e)
	}}
}

func (l *lane[T]) delivery(sub *subscription, e any) Delivery {
	s := l.newSender(sub)
	var number atomic.Uint64
	return Delivery{
		Listener: sub.name,
		Call: func(ctx context.Context) error {
			n, err := s.send(ctx, e.(T))
			number.Store(n)
			return err
		},
		Flush: func(ctx context.Context) error { return sub.queue.flush(ctx, number.Load()) },
	}
}
