package httpserver

import (
	"context"
	"errors"
)

// ErrDraining is the [context.Cause] with which a drain cancels the request of
// an event stream or a hijacked connection.
var ErrDraining = errors.New("httpserver: the server is draining")

// errCut is the cause with which the deadline cancels every remaining request.
var errCut = errors.New("httpserver: the server ran out of time to drain")

// Draining returns a channel that is closed when the server that received a
// request begins to drain; ctx is that request's context, or derives from it.
// It is for work that the server cannot recognise as endless, such as a long
// poll, and for a goroutine that keeps a hijacked connection after its handler
// has returned. For any other context it returns nil, which is never ready.
func Draining(ctx context.Context) <-chan struct{} {
	if c := connOf(ctx); c != nil {
		return c.session.draining.Done()
	}
	return nil
}
