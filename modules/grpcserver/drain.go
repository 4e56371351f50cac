package grpcserver

import (
	"context"
	"errors"

	"github.com/ebb/ebb/modules/internal/serving"
)

// ErrDraining is the [context.Cause] of a context that a [Drain] has ended.
var ErrDraining = errors.New("grpcserver: the server is draining")

// Drain tells streams that the server of S is draining. GracefulStop waits for
// streams without telling them, so one that never ends by itself would be cut
// at the deadline. Services and interceptors inject a *Drain[S]; they cannot
// inject the [Server], which depends on them.
type Drain[S Service] struct {
	begun context.Context
	begin context.CancelFunc
}

func newDrain[S Service](ctx context.Context) *Drain[S] {
	d := new(Drain[S])
	d.begun, d.begin = context.WithCancel(context.WithoutCancel(ctx))
	return d
}

// Done returns a channel that is closed when the drain begins.
func (d *Drain[S]) Done() <-chan struct{} { return d.begun.Done() }

// Context returns a child of parent that ends, with the cause [ErrDraining],
// when the drain begins. Call cancel when the stream has ended. Given this
// context, App.Close only asks for the close.
func (d *Drain[S]) Context(parent context.Context) (ctx context.Context, cancel context.CancelFunc) {
	ctx, end := context.WithCancelCause(serving.WithValues(parent, d.begun))
	unwatch := context.AfterFunc(d.begun, func() { end(ErrDraining) })
	return ctx, func() {
		unwatch()
		end(nil)
	}
}
