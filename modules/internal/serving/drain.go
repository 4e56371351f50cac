package serving

import (
	"context"
	"fmt"
	"time"
)

// Greeting is how long a new connection has to say something before a drain
// takes it for a silent one. A client that has only just connected nearly
// always has a request on the way.
const Greeting = 50 * time.Millisecond

// maxUnwind caps the part of a deadline that is kept for handlers to return
// after their connections were cut.
const maxUnwind = time.Second

// Drain calls graceful and waits for it. With a tenth of ctx's time left it
// calls cut, which must not block and returns how many connections it closed,
// and then waits on until ctx ends: handlers that are still unwinding use
// dependencies that close as soon as Drain returns.
func Drain(ctx context.Context, graceful func(), cut func() int) error {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		graceful()
	}()

	patience := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		patience, cancel = context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/10, maxUnwind)))
		defer cancel()
	}
	select {
	case <-drained:
		return nil
	case <-patience.Done():
	}

	n := cut()
	select {
	case <-drained:
		if n == 0 {
			return nil
		}
		return fmt.Errorf("cut %d connection(s) that did not finish in time: %w", n, patience.Err())
	case <-ctx.Done():
		if n == 0 {
			return fmt.Errorf("the server has not finished draining: %w", ctx.Err())
		}
		return fmt.Errorf("cut %d connection(s) that did not finish in time, and a handler has still not returned: %w", n, ctx.Err())
	}
}
