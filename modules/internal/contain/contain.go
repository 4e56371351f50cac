// Package contain turns every way in which a user's function can end into an error.
package contain

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Call calls fn and then report, exactly once, even if fn panics or exits its
// goroutine. A panic ends here, and its error holds the stack.
func Call(ctx context.Context, fn func(context.Context) error, report func(error)) {
	err := errors.New("it called runtime.Goexit")
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		report(err)
	}()
	err = fn(ctx)
}
