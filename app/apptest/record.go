package apptest

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ebb/ebb/app"
)

// Recorder keeps the events of type E that an application publishes. It is an
// [app.Option]: pass it to [Start].
type Recorder[E any] struct {
	app.Option

	mu     sync.Mutex // guards the rest
	events []E
	grown  chan struct{} // closed at the next event; nil until somebody waits
}

// Record returns a recorder of the events of type E, or, if E is an interface,
// of all that implement it. It listens synchronously.
func Record[E any]() *Recorder[E] {
	r := &Recorder[E]{}
	r.Option = app.On(func(_ context.Context, event E) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
		if r.grown != nil {
			close(r.grown)
			r.grown = nil
		}
		return nil
	})
	return r
}

// Events returns a copy of the events so far, in order. It does not wait.
func (r *Recorder[E]) Events() []E {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// Wait blocks until at least n events have been recorded, and returns all so
// far. It ends the test if that takes longer than limit, which is virtual time
// in a testing/synctest bubble. Call it from the test's goroutine.
func (r *Recorder[E]) Wait(t testing.TB, n int, limit time.Duration) []E {
	t.Helper()
	timeout := time.After(limit)
	for grown := r.shortOf(n); grown != nil; grown = r.shortOf(n) {
		select {
		case <-grown:
		case <-timeout:
			events := r.Events()
			if len(events) < n {
				t.Fatalf("apptest: got %d of %d events of type %v in %v: %v", len(events), n, reflect.TypeFor[E](), limit, events)
			}
			return events
		}
	}
	return r.Events()
}

// shortOf returns nil if there are n events, and otherwise a channel that the
// next one closes. The waiter makes it, so that it is in the waiter's bubble.
func (r *Recorder[E]) shortOf(n int) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.events) >= n {
		return nil
	}
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return r.grown
}
