package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Drain ends this view's subscriptions, and waits until their queues are
// delivered and their calls in flight have returned. If ctx ends first, it
// cancels the asynchronous listeners' contexts and waits a little longer for
// them. The error then names each unfinished listener, with the number of events
// left undelivered. Either way, none of them is called again. The view still
// publishes afterwards, but subscribing through it does nothing.
func (b *Bus) Drain(ctx context.Context) error {
	began, w := time.Now(), b.core.end(b)
	w.await(ctx)
	return b.core.conclude(w, began, contextError(ctx))
}

// workload is everything that may be running the listeners of some views.
type workload struct {
	views  []*Bus
	gates  []*gate
	queues []*queue
}

// workloadOf skips the views that are drained. The caller holds core.mu.
func workloadOf(views []*Bus) workload {
	w := workload{views: views}
	for _, view := range views {
		if !view.drained {
			w.gates = slices.AppendSeq(w.gates, maps.Values(view.gates))
			w.queues = slices.AppendSeq(w.queues, maps.Keys(view.queues))
		}
	}
	return w
}

// end ends the subscriptions of views and returns what is left to wait for.
func (c *core) end(views ...*Bus) workload {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, view := range views {
		view.ended = true
		for _, s := range view.subscriptions() {
			view.remove(s)
		}
	}
	return workloadOf(views)
}

func (w workload) await(ctx context.Context) {
	for _, g := range w.gates {
		g.awaitIdle(ctx)
	}
	for _, q := range w.queues {
		q.awaitFinished(ctx)
	}
}

// conclude marks w's views as drained. Given the cause of a wait cut short, it
// gives up on what is unfinished and reports it.
func (c *core) conclude(w workload, began time.Time, cause error) error {
	var errs []error
	abandoned := map[*queue]error{}
	c.mu.Lock()
	for _, view := range w.views {
		view.drained = true
	}
	if cause != nil {
		for _, g := range w.gates {
			errs = append(errs, g.stillRunning(cause))
		}
		for _, q := range w.queues {
			abandoned[q] = q.abandon(cause)
		}
	}
	c.mu.Unlock()
	// Only now, or a listener that obeys its context could pass for finished.
	for q := range abandoned {
		q.cancel()
	}

	// A listener that is unwinding still uses its component. This wait fits in the
	// grace that the container gives a step whose context has ended.
	grace, cancel := context.WithTimeout(context.Background(), min(time.Since(began)/15, 400*time.Millisecond))
	defer cancel()
	stacks := sync.OnceValue(c.callers.workerStacks)
	for q, err := range abandoned {
		if err != nil && !await(grace, q.progress, func() bool { return q.finished }) && stacks()[q] != "" {
			err = fmt.Errorf("%w; given up on at\n%s", err, stacks()[q])
		}
		errs = append(errs, err)
	}
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(errs...)
}
