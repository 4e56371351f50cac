package events

import "github.com/ebb/ebb/internal/bus"

// Option configures one listener. Of two options of a kind, the later wins.
type Option bus.Option

// Order places a listener among the others: lower comes first, the default is
// 0, and equals keep their order of registration.
func Order(n int) Option { return func(o *bus.Options) { o.Order = n } }

// Async gives a listener its own goroutine and a first-in, first-out queue in
// which that many events, at least one, may wait behind the one being handled.
// A publish into a full queue waits for room until its context ends, or fails
// with [ErrQueueFull] if the wait would deadlock.
//
// The listener's context is not the publisher's: it ends after the listener's
// last event, or when closing gives up on it. Its errors and panics are logged,
// and it goes on to the next event.
func Async(queue int) Option {
	return func(o *bus.Options) { o.Async, o.Queue = true, queue }
}

// Name sets what errors call a listener. The default is its function's name,
// file and line.
func Name(name string) Option { return func(o *bus.Options) { o.Name = name } }
