// Package lifecycle starts and closes things in dependency order.
//
// It declares the interfaces by which package app recognises a component, and
// [Graph], the scheduler that app runs on. A Graph needs no container: add
// nodes that name their dependencies, call Start, and call Close.
package lifecycle

import "context"

// Component is something that is started and stopped.
type Component interface {
	// Start is called once everything that the component depends on has
	// started. It returns when the component is ready for its users; its
	// context is not for work that goes on afterwards.
	Start(context.Context) error
	// Stop is called only after a successful Start, once the component's users
	// have stopped. Its context ends shortly before it is given up on.
	Stop(context.Context) error
}

// Disposable is something that holds resources from the moment it is built.
type Disposable interface {
	// Dispose is called once, whether or not anything started, after the
	// value's users have closed and before its dependencies do.
	Dispose(context.Context) error
}

// Runner is a loop that works until it is told to end.
type Runner interface {
	// Run blocks until its context ends, which is at its turn to stop. An error
	// or a panic before then is a failure of the whole application.
	Run(context.Context) error
}

// Phase orders components that do not depend on each other: a lower phase
// starts first and closes last. Any int is a phase. A dependency beats a
// phase, so a component rises to the highest phase among its dependencies.
type Phase int

// The named phases leave room for others between and beyond them.
const (
	PhaseEarly   Phase = -1000 // up before and down after the services: probes, metrics
	PhaseDefault Phase = 0
	PhaseLate    Phase = 1000 // whatever lets work in: servers, consumers
)
