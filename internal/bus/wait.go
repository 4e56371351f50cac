package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// await waits on cond until ready, which runs under cond's lock, reports true
// or ctx ends. It returns ready's last answer.
func await(ctx context.Context, cond *sync.Cond, ready func() bool) bool {
	cond.L.Lock()
	defer cond.L.Unlock()
	if ready() {
		return true
	}
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { broadcast(cond) })()
	}
	for ctx.Err() == nil {
		cond.Wait()
		if ready() {
			return true
		}
	}
	return false
}

// broadcast takes cond's lock so as not to miss a goroutine that is about to wait.
func broadcast(cond *sync.Cond) {
	cond.L.Lock()
	defer cond.L.Unlock()
	cond.Broadcast()
}

// contextError says why ctx ended, matching both its Err and its cause. It is
// nil while ctx is live.
func contextError(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
