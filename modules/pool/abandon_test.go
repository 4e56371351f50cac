package pool_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/ebb/ebb/modules/pool"
)

// The close races the worker for the task. Whoever wins, it must be reported.
func TestCloseWithNoTimeLeftReportsATaskThatIsJustBeginning(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for i := range 2000 {
		p, err := pool.New(t.Context(), pool.Config{Workers: 2, Queue: 1}, nil)
		must(t, err)
		release := make(chan struct{})
		must(t, p.TrySubmit(func(context.Context) error { <-release; return nil }))
		if i%2 == 0 {
			runtime.Gosched()
		}
		err = p.Close(ended)
		close(release)
		must(t, p.Await(t.Context()))
		if left, ok := errors.AsType[*pool.UnfinishedError](err); !ok || left.Cancelled+len(left.Unstarted) != 1 {
			t.Fatalf("try %d: Close returned %v with one task unfinished", i, err)
		}
	}
}
