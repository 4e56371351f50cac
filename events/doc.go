// Package events is a typed, in-process event bus, and defines the events that
// an application publishes about its own life cycle.
//
// Any Go value is an event. A listener hears the events of its parameter's type
// or, if that is an interface, every event that implements it. An event that is
// published as an interface value is dispatched on its dynamic type.
//
// # Order
//
// [Publish] visits the listeners by [Order] and then by registration. It calls
// a synchronous one on the publisher's goroutine, and appends to the queue of an
// [Async] one. Every listener hears one goroutine's events in the order in which
// they were published, except that an event published by a synchronous listener
// is delivered at once, ahead of the event being handled.
//
// Nothing orders the events of different goroutines, or the calls of different
// asynchronous listeners. A synchronous listener is called concurrently if
// publishers are concurrent; an asynchronous one never is.
//
// # Listeners that use the bus
//
// No lock is held while a listener runs, so it may publish, subscribe,
// unsubscribe and close the bus.
package events
