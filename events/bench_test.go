package events_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/bus"
)

const benchQueue = 1024

type tick struct{ N int }

func ignore(context.Context, tick) error { return nil }

// lockedSlice is the least that a bus safe for concurrent use can do.
type lockedSlice struct {
	mu        sync.RWMutex
	listeners []func(context.Context, tick) error
}

func (s *lockedSlice) publish(ctx context.Context, e tick) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, listener := range s.listeners {
		if err := listener(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func benchListeners(b *testing.B, name string, run func(b *testing.B, listeners int)) {
	for _, n := range []int{1, 10} {
		b.Run(fmt.Sprintf("%s/listeners=%d", name, n), func(b *testing.B) {
			b.ReportAllocs()
			run(b, n)
		})
	}
}

func busWith(listeners int, opts ...events.Option) *events.Bus {
	b := events.NewBus()
	for range listeners {
		events.Subscribe(b, ignore, opts...)
	}
	return b
}

// busWithComponents gives each listener a view of its own, as an application does.
func busWithComponents(listeners int, opts ...events.Option) *events.Bus {
	root := bus.New(bus.Config{})
	for range listeners {
		events.Subscribe((*events.Bus)(root.Scope()), ignore, opts...)
	}
	return (*events.Bus)(root)
}

func publishTicks(b *testing.B, to *events.Bus) {
	ctx, p := context.Background(), events.NewPublisher[tick](to)
	b.ResetTimer()
	for i := range b.N {
		if err := p.Publish(ctx, tick{i}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSync(b *testing.B) {
	ctx := context.Background()
	benchListeners(b, "slice", func(b *testing.B, n int) {
		s := new(lockedSlice)
		for range n {
			s.listeners = append(s.listeners, ignore)
		}
		for i := range b.N {
			if err := s.publish(ctx, tick{i}); err != nil {
				b.Fatal(err)
			}
		}
	})
	benchListeners(b, "Publisher", func(b *testing.B, n int) { publishTicks(b, busWith(n)) })
	benchListeners(b, "Publish", func(b *testing.B, n int) {
		to := busWith(n)
		for i := range b.N {
			if err := events.Publish(ctx, to, tick{i}); err != nil {
				b.Fatal(err)
			}
		}
	})
	benchListeners(b, "PublisherToComponents", func(b *testing.B, n int) { publishTicks(b, busWithComponents(n)) })
}

// BenchmarkAsync counts the time until every listener has handled every event.
func BenchmarkAsync(b *testing.B) {
	ctx := context.Background()
	benchListeners(b, "channels", func(b *testing.B, n int) {
		var workers sync.WaitGroup
		queues, listener := make([]chan tick, n), ignore
		for i := range queues {
			queue := make(chan tick, benchQueue)
			queues[i] = queue
			workers.Go(func() {
				for e := range queue {
					_ = listener(ctx, e)
				}
			})
		}
		for i := range b.N {
			for _, queue := range queues {
				queue <- tick{i}
			}
		}
		for _, queue := range queues {
			close(queue)
		}
		workers.Wait()
	})
	deliver := func(b *testing.B, to *events.Bus) {
		publishTicks(b, to)
		if err := to.Close(ctx); err != nil {
			b.Fatal(err)
		}
	}
	queued := events.Async(benchQueue)
	benchListeners(b, "Publisher", func(b *testing.B, n int) { deliver(b, busWith(n, queued)) })
	benchListeners(b, "PublisherToComponents", func(b *testing.B, n int) { deliver(b, busWithComponents(n, queued)) })
}
