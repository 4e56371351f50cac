package events

import (
	"context"

	"github.com/ebb/ebb/internal/bus"
)

var (
	// ErrClosed is the error of a publish on a closed bus.
	ErrClosed = bus.ErrClosed

	// ErrQueueFull is the error of a publish by an asynchronous listener that
	// could never get room in a full queue: its own, or that of a listener which
	// in turn waits for room in its own. Only that queue misses the event.
	// It is also the error of a publish past the limit on events that are held
	// while an application is being built.
	ErrQueueFull = bus.ErrQueueFull
)

// Bus carries events from publishers to listeners. It is safe for concurrent
// use. Get one from [NewBus], or as a parameter of a constructor in an
// application; the zero value is not usable.
type Bus bus.Bus

// NewBus returns a bus that stands alone. It logs the failures of asynchronous
// listeners through the default logger of log/slog.
func NewBus() *Bus { return (*Bus)(bus.New(bus.Config{})) }

// Close makes further publishes fail with [ErrClosed], and waits until the
// queues are delivered and every call of a listener has returned. Meanwhile the
// listeners themselves may still publish, though a chain of events that never
// ends is cut off.
//
// If ctx ends first, Close cancels the contexts of the asynchronous listeners and
// gives them a fifteenth of the time it has waited, at most 400 ms, to return.
// Its error names each unfinished listener, the number of events it did not get
// and, for an asynchronous one that has not returned, its stack. Calls in flight
// go on, but no new one begins.
//
// Every caller waits for the same close and gets the same result. The exception
// is a listener, for which Close only begins the close and returns nil.
//
// An application closes its own bus.
func (b *Bus) Close(ctx context.Context) error { return (*bus.Bus)(b).Close(ctx) }

// Subscribe makes listener hear the events of type E or, if E is an interface,
// those that implement it. On a closed bus it does nothing. It panics if b or
// listener is nil, or an option is invalid.
//
// Unsubscribe never blocks and may be called repeatedly. The listener hears
// nothing that is published after it returns, but calls in flight finish, and
// events already in the listener's queue are still delivered.
func Subscribe[E any](b *Bus, listener func(context.Context, E) error, opts ...Option) (unsubscribe func()) {
	o, err := bus.Resolve(opts)
	if err != nil {
		panic(err)
	}
	return bus.Subscribe((*bus.Bus)(b), listener, o)
}

// Publish delivers event to its listeners, if any. It returns when each
// synchronous one has returned and each asynchronous one has the event in its
// queue; only the wait for room in a queue ends with ctx.
//
// One listener's error, panic or full queue keeps the event from no other.
// Publish joins these failures, each with its listener's name. A nil interface
// value is an error. A publish that overlaps [Bus.Close] and returns [ErrClosed]
// may have reached some of the listeners.
func Publish[E any](ctx context.Context, b *Bus, event E) error {
	return bus.Publish(ctx, (*bus.Bus)(b), event)
}

// Publisher publishes events of one type, a little faster than [Publish]. It may
// be copied and used concurrently. Get one from [NewPublisher], or as a
// parameter of a constructor, whose component then starts after the listeners
// of E and closes before them.
type Publisher[E any] bus.Publisher[E]

// NewPublisher returns a Publisher for b. It panics if b is nil.
func NewPublisher[E any](b *Bus) Publisher[E] {
	return Publisher[E](bus.NewPublisher[E]((*bus.Bus)(b)))
}

// Publish orders, blocks and fails as the function [Publish] does. On a zero
// Publisher it returns an error.
func (p Publisher[E]) Publish(ctx context.Context, event E) error {
	return bus.Publisher[E](p).Publish(ctx, event)
}
