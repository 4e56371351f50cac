// Package bus is the engine behind package events, together with the controls
// that only the container uses: views that are drained one by one, holding
// events back, and delivering an event listener by listener.
//
// A publish takes no lock of the bus. Each event type has a route that caches
// a plan, the list of steps that deliver it, and whatever changes who hears
// the type discards the plan. A step either calls a synchronous listener inside
// its view's gate, which counts the calls in flight, or appends to the queues
// of a lane, which share one lock.
package bus

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
)

// The errors that package events exports and documents.
var (
	ErrClosed    = errors.New("events: the bus is closed")
	ErrQueueFull = errors.New("the queue is full, and waiting for room would deadlock")
)

var (
	errNoBus      = errors.New("events: nil or zero Bus; use events.NewBus, or take a *events.Bus as a constructor's parameter")
	errNoRoute    = errors.New("events: zero Publisher; use events.NewPublisher, or take it as a constructor's parameter")
	errNilEvent   = errors.New("events: cannot publish a nil event")
	errNilContext = errors.New("events: nil context")
)

// Config holds the settings of a bus. The zero value is valid.
type Config struct {
	// Context is the parent of the contexts that asynchronous listeners get.
	Context context.Context
	// OnError receives the failures that no caller can: the errors, panics and
	// Goexits of asynchronous listeners, and those of a publish that a Goexit
	// cut short. Each names its listener. It may be called concurrently.
	// The default logs through log/slog.
	OnError func(error)
}

// Bus is one view of a bus. All views publish to the same listeners; each owns
// the subscriptions that were made through it.
type Bus struct {
	core *core

	// Guarded by core.mu.
	subs    subscriptionSet // live ones
	gates   map[reflect.Type]*gate
	queues  map[*queue]struct{} // until their workers end, which may be after unsubscribing
	ended   bool                // takes no more subscriptions
	drained bool                // Drain has returned, so Close has nothing to wait for
}

// core is what the views of a bus share.
type core struct {
	Config
	static  routeTable // by the type argument of Publish
	dynamic routeTable // by the type of the value inside an interface
	callers callers
	waits   waitGraph
	outside *gate // where a publish is while it calls no listener

	// mu guards the fields below and those of the views. It is taken before a
	// lane's lock, and never held while a listener runs.
	mu         sync.Mutex
	changed    sync.Cond // a watched gate was left, holding has ended or Close has begun
	views      []*Bus    // those that have ever subscribed
	gates      []*gate   // of all views
	concrete   map[reflect.Type]subscriptionSet
	interfaces subscriptionSet
	lanes      map[reflect.Type]any // *lane[T] for each T with an asynchronous listener
	registered uint64               // subscriptions so far
	hold       hold
	closing    *closing // nil until Close
}

// New returns the first view of a new bus. It starts no goroutine.
func New(cfg Config) *Bus {
	if cfg.Context == nil {
		cfg.Context = context.Background()
	}
	if cfg.OnError == nil {
		cfg.OnError = func(err error) { slog.Error("event listener failed", "error", err) }
	}
	c := &core{
		Config:     cfg,
		concrete:   map[reflect.Type]subscriptionSet{},
		interfaces: subscriptionSet{},
		lanes:      map[reflect.Type]any{},
	}
	c.changed.L, c.outside = &c.mu, newGate(c, nil)
	return &Bus{core: c}
}

// Scope returns a new view of the same bus, with no subscriptions of its own.
func (b *Bus) Scope() *Bus { return &Bus{core: b.core} }

// Types returns the event types of this view's live subscriptions, each once,
// in delivery order.
func (b *Bus) Types() []reflect.Type {
	b.core.mu.Lock()
	defer b.core.mu.Unlock()
	var types []reflect.Type
	for _, s := range b.subscriptions() {
		if !slices.Contains(types, s.event) {
			types = append(types, s.event)
		}
	}
	return types
}

// Queued reports whether this view has asynchronous subscriptions, counting
// those that have ended but whose queues are still being delivered.
func (b *Bus) Queued() bool {
	b.core.mu.Lock()
	defer b.core.mu.Unlock()
	return len(b.queues) > 0
}

func (b *Bus) usable() bool { return b != nil && b.core != nil }
