package apptest

import (
	"context"
	"slices"
	"sync"

	"github.com/ebb/ebb/app"
)

// Recorder keeps the events of type E that an application publishes. It is an
// [app.Option]: pass it to [Start].
type Recorder[E any] struct {
	app.Option

	mu     sync.Mutex // guards events
	events []E
}

// Record returns a recorder of the events of type E, or, if E is an interface,
// of all that implement it. It listens synchronously.
func Record[E any]() *Recorder[E] {
	r := &Recorder[E]{}
	r.Option = app.On(func(_ context.Context, event E) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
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
