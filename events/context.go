package events

import (
	"os"
	"time"
)

// ContextEvent is implemented by the five events that an application publishes
// about itself. A listener of ContextEvent hears them all.
type ContextEvent interface{ contextEvent() }

// ContextRefreshed is published once, when every component has been built and
// none has started. An error from a synchronous listener fails the start.
type ContextRefreshed struct {
	Components int // how many were built
}

// ContextStarted is published each time every component has started. An error
// from a synchronous listener fails the start.
type ContextStarted struct {
	Components int           // how many the application has
	Took       time.Duration // how long the start took
}

// ContextStopped is published when Stop has stopped the components. They are
// not disposed, and may be started again.
type ContextStopped struct{}

// ContextClosed is published once, as closing begins and while every component
// still works, provided that [ContextRefreshed] was published.
type ContextClosed struct {
	Cause  error     // why the application is closing, or nil
	Signal os.Signal // the signal that asked for it, or nil
}

// ContextFailed is published when building or starting fails.
type ContextFailed struct {
	Err error
}

func (ContextRefreshed) contextEvent() {}
func (ContextStarted) contextEvent()   {}
func (ContextStopped) contextEvent()   {}
func (ContextClosed) contextEvent()    {}
func (ContextFailed) contextEvent()    {}
