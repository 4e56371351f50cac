package events_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/events"
)

const (
	raceRounds = 30
	publishers = 4
)

// numbered is the nth event, from 1, of one publisher.
type numbered struct{ publisher, n int64 }

// sequence checks that a listener hears each publisher's events with no gap or repeat.
type sequence struct {
	t    *testing.T
	late bool // it may have missed the first ones
	last [publishers]atomic.Int64
}

func (s *sequence) listen(_ context.Context, e numbered) error {
	if last := s.last[e.publisher].Swap(e.n); e.n != last+1 && (last != 0 || !s.late) {
		s.t.Errorf("heard %v after %d", e, last)
	}
	return nil
}

// flood publishes from several goroutines until b is closed. It returns once
// they are under way; wait returns how many events each had accepted.
func flood(t *testing.T, b *events.Bus) (wait func() [publishers]int64) {
	var accepted [publishers]int64
	var running, underWay sync.WaitGroup
	underWay.Add(publishers)
	for p := range int64(publishers) {
		running.Go(func() {
			for n := int64(1); ; n++ {
				if err := events.Publish(t.Context(), b, numbered{p, n}); err != nil {
					wantError(t, err, events.ErrClosed)
					return
				}
				if accepted[p] = n; n == 50 {
					underWay.Done()
				}
			}
		})
	}
	underWay.Wait()
	return func() [publishers]int64 {
		running.Wait()
		return accepted
	}
}

func TestPublishersRaceSubscribeUnsubscribeAndClose(t *testing.T) {
	kinds := []events.Option{nil, events.Async(1), events.Async(7), nil, events.Async(64)}
	for range raceRounds {
		b := events.NewBus()
		var steady []*sequence
		var closed atomic.Bool
		for _, kind := range kinds {
			s := &sequence{t: t}
			steady = append(steady, s)
			events.Subscribe(b, func(ctx context.Context, e numbered) error {
				if closed.Load() {
					t.Error("called after Close returned")
				}
				return s.listen(ctx, e)
			}, kind)
		}
		var churn sync.WaitGroup
		for _, kind := range kinds {
			churn.Go(func() {
				for !closed.Load() {
					unsubscribe := events.Subscribe(b, (&sequence{t: t, late: true}).listen, kind)
					runtime.Gosched()
					unsubscribe()
				}
			})
		}
		wait := flood(t, b)
		closeBus(t, b)
		closed.Store(true)
		churn.Wait()

		for p, accepted := range wait() {
			for i, s := range steady {
				// The publish that was refused may have reached some listeners.
				if last := s.last[p].Load(); last != accepted && last != accepted+1 {
					t.Fatalf("listener %d heard %d of publisher %d's %d events", i, last, p, accepted)
				}
			}
		}
	}
}

func TestGivingUpCountsEveryAcceptedEvent(t *testing.T) {
	undelivered := regexp.MustCompile(`(\d+) events? left undelivered`)
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	for range raceRounds {
		b := events.NewBus()
		var heard atomic.Int64
		s := &sequence{t: t}
		events.Subscribe(b, func(ctx context.Context, e numbered) error {
			heard.Add(1)
			runtime.Gosched()
			return s.listen(ctx, e)
		}, events.Async(32))
		wait := flood(t, b)
		var left, accepted int64
		if m := undelivered.FindStringSubmatch(fmt.Sprint(b.Close(expired))); m != nil {
			left, _ = strconv.ParseInt(m[1], 10, 64)
		}
		for _, n := range wait() {
			accepted += n
		}
		goleak.VerifyNone(t) // waits for the last call
		if heard.Load()+left != accepted {
			t.Fatalf("%d heard and %d left, of %d accepted", heard.Load(), left, accepted)
		}
	}
}

// bounce makes the listener of From answer each event with two Tos, each a hop
// shorter, and keeps balance at the events accepted less those heard.
func bounce[From, To ~int](t *testing.T, b *events.Bus, balance *atomic.Int64) {
	events.Subscribe(b, func(_ context.Context, hops From) error {
		balance.Add(-1)
		for i := 0; i < 2 && hops > 0; i++ {
			if err := events.Publish(context.Background(), b, To(hops-1)); err == nil {
				balance.Add(1)
			} else if !errors.Is(err, events.ErrQueueFull) && !errors.Is(err, events.ErrClosed) {
				t.Error(err)
			}
		}
		return nil
	}, events.Async(2))
}

func TestListenersReenterFullQueuesWithoutLossOrDeadlock(t *testing.T) {
	type (
		ping int
		pong int
		echo int
	)
	for range raceRounds {
		b := events.NewBus()
		var balance atomic.Int64
		bounce[ping, pong](t, b, &balance)
		bounce[pong, ping](t, b, &balance)
		bounce[echo, echo](t, b, &balance)
		var running sync.WaitGroup
		for _, e := range []any{ping(4), pong(4), echo(4)} {
			running.Go(func() {
				for range 20 {
					publish(t, b, e)
					balance.Add(1)
				}
			})
		}
		running.Wait()
		closeBus(t, b)
		if n := balance.Load(); n != 0 {
			t.Fatalf("%d more events were accepted than heard", n)
		}
	}
}
