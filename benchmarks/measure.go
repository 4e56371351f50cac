package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// cost is what one life of an application took.
type cost struct {
	start, close time.Duration
	bytes        uint64 // allocated
}

func (c cost) total() time.Duration { return c.start + c.close }

// live launches and closes an application.
func live(launch launch) (c cost, err error) {
	ctx, began := context.Background(), time.Now()
	closeIt, err := launch(ctx)
	if err != nil {
		return c, err
	}
	c.start = time.Since(began)
	err = closeIt(ctx)
	c.close = time.Since(began) - c.start
	return c, err
}

// entrant is a container with its work.
type entrant struct {
	work      *work
	container container
}

// compare returns each entrant's median cost. They take turns, so that a noisy
// moment falls on all alike. It fails if one of them has skipped any work.
func compare(rounds int, entrants ...entrant) []cost {
	launches, samples := make([]launch, len(entrants)), make([][]cost, len(entrants))
	for i, e := range entrants {
		launches[i] = e.container(e.work)
	}
	for range rounds {
		for i, e := range entrants {
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			c, err := live(launches[i])
			runtime.ReadMemStats(&after)
			check(cmp.Or(err, e.work.takeSteps()))
			c.bytes = after.TotalAlloc - before.TotalAlloc
			samples[i] = append(samples[i], c)
		}
	}
	costs := make([]cost, len(entrants))
	for i, s := range samples {
		costs[i] = cost{
			start: median(s, func(c cost) time.Duration { return c.start }),
			close: median(s, func(c cost) time.Duration { return c.close }),
			bytes: median(s, func(c cost) uint64 { return c.bytes }),
		}
	}
	return costs
}

// takeSteps checks that one life ran every step once.
func (w *work) takeSteps() error {
	want := int64(len(w.components))
	if w.style != bare {
		want *= 3
	}
	if got := w.steps.Swap(0); got != want {
		return fmt.Errorf("%d steps ran, want %d", got, want)
	}
	return nil
}

func median[S any, V cmp.Ordered](samples []S, of func(S) V) V {
	values := make([]V, len(samples))
	for i, s := range samples {
		values[i] = of(s)
	}
	slices.Sort(values)
	return values[len(values)/2]
}
