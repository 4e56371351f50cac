package events_test

import (
	"bytes"
	"context"
	"errors"
	"log"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/events"
)

// captureLog collects the output of slog's default logger.
func captureLog(t *testing.T) *bytes.Buffer {
	var buf bytes.Buffer
	previous := log.Writer()
	log.SetOutput(&buf)
	t.Cleanup(func() { log.SetOutput(previous) })
	return &buf
}

func TestQueueIsBoundedAndFreesOneSlotAtATime(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var r recorder[int]
		release := make(chan struct{})
		events.Subscribe(b, r.after(release), events.Async(3), events.Name("slow"))
		publish(t, b, 1, 2, 3, 4)
		for n := 5; n <= 7; n++ {
			wantError(t, events.Publish(within(t, time.Second), b, -n), context.DeadlineExceeded, "slow", "queue is full")
			go func() { release <- struct{}{} }()
			publish(t, b, n)
		}
		close(release)
		closeBus(t, b)
		r.want(t, 1, 2, 3, 4, 5, 6, 7)
	})
}

func TestHugeQueueIsNotAllocatedUpFront(t *testing.T) {
	b := events.NewBus()
	var r recorder[int]
	events.Subscribe(b, r.listen, events.Async(math.MaxInt))
	publish(t, b, 1, 2)
	closeBus(t, b)
	r.want(t, 1, 2)
}

func TestStuckListenerKeepsNoEventFromItsNeighbours(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var stuck, slow, direct recorder[int]
		unstick, hurry := make(chan struct{}), make(chan struct{})
		defer close(unstick)
		events.Subscribe(b, stuck.after(unstick), events.Async(1), events.Name("stuck"))
		events.Subscribe(b, slow.after(hurry), events.Async(1))
		events.Subscribe(b, direct.listen)
		publish(t, b, 1, 2)

		result := make(chan error)
		go func() { result <- events.Publish(within(t, time.Minute), b, 3) }()
		synctest.Wait()
		close(hurry)
		synctest.Wait()
		slow.want(t, 1, 2, 3)
		wantError(t, <-result, context.DeadlineExceeded, "stuck")
		direct.want(t, 1, 2, 3)
	})
}

func TestAsyncListenerOutlivesItsFailuresAndThePublishersContext(t *testing.T) {
	logged := captureLog(t)
	b := events.NewBus()
	var r recorder[int]
	events.Subscribe(b, func(ctx context.Context, n int) error {
		_ = r.listen(ctx, n)
		switch n {
		case 1:
			return errBoom
		case 2:
			panic("ouch")
		case 3:
			runtime.Goexit()
		}
		return ctx.Err()
	}, events.Async(8), events.Name("frail"))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{1, 2, 3, 4, 2} {
		if err := events.Publish(ctx, b, n); err != nil {
			t.Error(err)
		}
	}
	closeBus(t, b)
	r.want(t, 1, 2, 3, 4, 2)
	wantError(t, errors.New(logged.String()), nil, "boom", "panic: ouch", "runtime.Goexit")
	if n := strings.Count(logged.String(), "listener frail of int"); n != 4 {
		t.Errorf("logged %d failures, want 4:\n%s", n, logged)
	}
}

func TestPublishingIntoOwnFullQueueFails(t *testing.T) {
	ways := map[string]func(context.Context, *events.Bus) error{
		"with its context":     func(ctx context.Context, b *events.Bus) error { return events.Publish(ctx, b, 3) },
		"with another context": func(_ context.Context, b *events.Bus) error { return events.Publish(context.Background(), b, 3) },
		"through a synchronous listener": func(_ context.Context, b *events.Bus) error {
			events.Subscribe(b, func(ctx context.Context, _ string) error { return events.Publish(ctx, b, 3) })
			return events.Publish(context.Background(), b, "relay")
		},
		"from a goroutine that it awaits": func(ctx context.Context, b *events.Bus) error {
			result := make(chan error)
			go func() { result <- events.Publish(ctx, b, 3) }()
			return <-result
		},
	}
	for name, overflow := range ways {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, b *events.Bus) {
				var r recorder[int]
				events.Subscribe(b, func(ctx context.Context, n int) error {
					if n == 1 {
						publish(t, b, 2)
						wantError(t, overflow(ctx, b), events.ErrQueueFull, "echo")
					}
					return r.listen(ctx, n)
				}, events.Async(1), events.Name("echo"))
				publish(t, b, 1)
				synctest.Wait()
				r.want(t, 1, 2)
			})
		})
	}
}

// relay subscribes a listener that, on hearing true, publishes a To once start is closed.
func relay[From, To ~bool](b *events.Bus, start <-chan struct{}, results chan<- error) {
	events.Subscribe(b, func(_ context.Context, forward From) error {
		if forward {
			<-start
			results <- events.Publish(context.Background(), b, To(false))
		}
		return nil
	}, events.Async(1))
}

func TestCycleOfFullQueuesFailsOnePublish(t *testing.T) {
	type (
		rock     bool
		paper    bool
		scissors bool
	)
	inBubble(t, func(t *testing.T, b *events.Bus) {
		start, results := make(chan struct{}), make(chan error, 3)
		relay[rock, paper](b, start, results)
		relay[paper, scissors](b, start, results)
		relay[scissors, rock](b, start, results)
		publish[any](t, b, rock(true), rock(false), paper(true), paper(false), scissors(true), scissors(false))
		close(start)
		refused := 0
		for range 3 {
			if err := <-results; err != nil {
				wantError(t, err, events.ErrQueueFull)
				refused++
			}
		}
		if refused != 1 {
			t.Errorf("%d publishes were refused, want 1", refused)
		}
	})
}

func TestWaitThatIsAboutToEndIsNoCycle(t *testing.T) {
	type (
		ping bool
		pong bool
	)
	inBubble(t, func(t *testing.T, b *events.Bus) {
		first, second, results := make(chan struct{}), make(chan struct{}), make(chan error, 2)
		relay[ping, pong](b, first, results)
		events.Subscribe(b, func(ctx context.Context, answer pong) error {
			if <-second; answer {
				results <- events.Publish(ctx, b, ping(false))
			}
			return nil
		}, events.Async(1))
		publish[any](t, b, ping(true), ping(false), pong(false), pong(true))
		close(first)
		synctest.Wait()
		close(second) // taking pong(true) makes the room that the first listener waits for
		if err := errors.Join(<-results, <-results); err != nil {
			t.Error(err)
		}
	})
}

func TestPipelineOfFullQueuesOnlyWaits(t *testing.T) {
	b := events.NewBus()
	var r recorder[tick]
	events.Subscribe(b, func(_ context.Context, n int) error { publish(t, b, tick{n}); return nil }, events.Async(1))
	events.Subscribe(b, r.listen, events.Async(1))
	var want []tick
	for n := range 500 {
		publish(t, b, n)
		want = append(want, tick{n})
	}
	closeBus(t, b)
	r.want(t, want...)
}

func TestUnsubscribeKeepsWhatWasAcceptedOrWaiting(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var r recorder[int]
		release := make(chan struct{})
		unsubscribe := events.Subscribe(b, r.after(release), events.Async(1))
		publish(t, b, 1, 2)
		var waiting sync.WaitGroup
		waiting.Go(func() { publish(t, b, 3) })
		synctest.Wait()

		unsubscribe()
		waiting.Wait()
		publish(t, b, 4)
		time.AfterFunc(time.Minute, func() { close(release) })
		closeBus(t, b)
		r.want(t, 1, 2, 3)
	})
}

func TestWorkerStaysForAPublisherThatWasWaiting(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var r recorder[int]
		var unsubscribe func()
		unsubscribe = events.Subscribe(b, func(ctx context.Context, n int) error {
			if n == 1 {
				time.Sleep(time.Second)
				unsubscribe()
			}
			return r.listen(ctx, n)
		}, events.Async(1))
		publish(t, b, 1, 2, 3)
		closeBus(t, b)
		r.want(t, 1, 2, 3)
	})
}
