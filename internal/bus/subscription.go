package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
)

// subscription is one listener. It has either a gate or a queue.
type subscription struct {
	name  string
	event reflect.Type
	order int
	seq   uint64

	listener handler
	gate     *gate
	queue    *queue

	// ended is set under core.mu, and read by publishes whose plan is older.
	ended atomic.Bool
}

type subscriptionSet map[*subscription]struct{}

// Subscribe registers fn with the view b. It panics if b or fn is nil. On a
// drained view or a closed bus it does nothing.
func Subscribe[E any](b *Bus, fn func(context.Context, E) error, o Options) (unsubscribe func()) {
	if !b.usable() {
		panic(errNoBus)
	}
	if fn == nil {
		panic(fmt.Errorf("events.Subscribe: nil listener for %v", reflect.TypeFor[E]()))
	}
	s := &subscription{name: o.Name, event: reflect.TypeFor[E](), order: o.Order, listener: newHandler(fn)}
	if s.name == "" {
		s.name = funcName(fn)
	}

	c := b.core
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.ended || c.closing != nil {
		return func() {}
	}
	b.add(s)
	if o.Async {
		s.queue = startQueue(b, s, fn, o.Queue)
		b.queues[s.queue] = struct{}{}
	} else {
		if b.gates[s.event] == nil {
			b.gates[s.event] = newGate(c, s.event)
			c.gates = append(c.gates, b.gates[s.event])
		}
		s.gate = b.gates[s.event]
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		b.remove(s)
	}
}

// add makes s live. The caller holds core.mu.
func (b *Bus) add(s *subscription) {
	c := b.core
	if b.subs == nil {
		b.subs = subscriptionSet{}
		b.gates = map[reflect.Type]*gate{}
		b.queues = map[*queue]struct{}{}
		c.views = append(c.views, b)
	}
	b.subs[s] = struct{}{}
	c.registered++
	s.seq = c.registered
	c.edit(s.event)[s] = struct{}{}
}

// remove ends s without waiting for it. The caller holds core.mu.
func (b *Bus) remove(s *subscription) {
	if s.ended.Swap(true) {
		return
	}
	delete(b.subs, s)
	delete(b.core.edit(s.event), s)
	if s.queue != nil {
		s.queue.end()
	} else {
		s.gate.noteEnded(s)
	}
}

// edit returns the set that holds the subscriptions to event, and discards the
// plans that were made from it. The caller holds c.mu.
func (c *core) edit(event reflect.Type) subscriptionSet {
	if event.Kind() == reflect.Interface {
		c.discardPlans()
		return c.interfaces
	}
	c.static.discardPlan(event)
	c.dynamic.discardPlan(event)
	if c.concrete[event] == nil {
		c.concrete[event] = subscriptionSet{}
	}
	return c.concrete[event]
}

// listenersOf returns the subscriptions that hear events of the concrete type
// event, in delivery order. The caller holds c.mu.
func (c *core) listenersOf(event reflect.Type) []*subscription {
	subs := slices.Collect(maps.Keys(c.concrete[event]))
	for s := range c.interfaces {
		if event.Implements(s.event) {
			subs = append(subs, s)
		}
	}
	slices.SortFunc(subs, deliveryOrder)
	return subs
}

// subscriptions returns the view's live ones. The caller holds core.mu.
func (b *Bus) subscriptions() []*subscription {
	return slices.SortedFunc(maps.Keys(b.subs), deliveryOrder)
}

func deliveryOrder(a, b *subscription) int {
	return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.seq, b.seq))
}

// failed names the listener in err, unless s stands in for several.
func (s *subscription) failed(err error) error {
	if s.name == "" {
		return err
	}
	return fmt.Errorf("listener %s of %v: %w", s.name, s.event, err)
}

// abortError describes what recover returned in a listener that did not return.
// Called while the goroutine unwinds, it captures the stack of a panic.
func abortError(recovered any) error {
	switch v := recovered.(type) {
	case nil:
		return errors.New("called runtime.Goexit")
	case error:
		return fmt.Errorf("panic: %w\n\n%s", v, debug.Stack())
	default:
		return fmt.Errorf("panic: %v\n\n%s", v, debug.Stack())
	}
}

// funcName returns the name and position of fn, as in "main.audit (main.go:12)".
func funcName(fn any) string {
	f := runtime.FuncForPC(reflect.ValueOf(fn).Pointer())
	name, isMethodValue := strings.CutSuffix(path.Base(f.Name()), "-fm")
	file, line := f.FileLine(f.Entry())
	if isMethodValue {
		// It has no source, so point at the call of events.Subscribe.
		_, file, line, _ = runtime.Caller(3)
	}
	return fmt.Sprintf("%s (%s:%d)", name, path.Base(file), line)
}

// handler is a func(context.Context, T) error with T erased.
type handler struct {
	typed any
	boxed func(context.Context, any) error
}

func newHandler[T any](fn func(context.Context, T) error) handler {
	return handler{fn, func(ctx context.Context, e any) error { return fn(ctx, e.(T)) }}
}

// handlerFor returns h as a function of E, whose values must all be Ts. Only
// when the two types differ does it convert the event.
func handlerFor[E any](h handler) func(context.Context, E) error {
	if fn, ok := h.typed.(func(context.Context, E) error); ok {
		return fn
	}
	return func(ctx context.Context, e E) error { return h.boxed(ctx, e) }
}
