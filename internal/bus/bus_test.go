package bus_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/bus"
)

var errBoom = errors.New("boom")

// fixture is a bus in virtual time, with a journal of calls and reported errors.
type fixture struct {
	*testing.T
	root    *bus.Bus
	unstick chan struct{} // closed when the test ends

	mu      sync.Mutex
	journal []string
}

func run(t *testing.T, test func(f *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, unstick: make(chan struct{})}
		f.root = bus.New(bus.Config{OnError: func(err error) { f.note("reported %v", err) }})
		defer f.root.Close(context.Background())
		defer close(f.unstick)
		test(f)
	})
}

func (f *fixture) note(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.journal = append(f.journal, fmt.Sprintf(format, args...))
}

// want checks the entries since the last check.
func (f *fixture) want(entries ...string) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.journal, entries) {
		f.Errorf("journal %q, want %q", f.journal, entries)
	}
	f.journal = nil
}

// listen subscribes a listener of int that calls act, if any, and then notes the event.
func (f *fixture) listen(view *bus.Bus, name string, act func(n int), opts ...events.Option) (unsubscribe func()) {
	return events.Subscribe((*events.Bus)(view), func(_ context.Context, n int) error {
		if act != nil {
			act(n)
		}
		f.note("%s %d", name, n)
		return nil
	}, append(opts, events.Name(name))...)
}

func (f *fixture) hang(int) { <-f.unstick }
func dawdle(int)            { time.Sleep(time.Second) }

func (f *fixture) publish(all ...int) {
	f.Helper()
	for _, n := range all {
		f.check(bus.Publish(f.Context(), f.root, n), "")
	}
}

// check compares err's text with want, which is empty for no error.
func (f *fixture) check(err error, want string) {
	f.Helper()
	if (err == nil) != (want == "") || err != nil && err.Error() != want {
		f.Errorf("got error %v, want %q", err, want)
	}
}

func (f *fixture) aMinute() context.Context {
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	f.Cleanup(cancel)
	return ctx
}

func TestDrainEndsOnlyItsOwnView(t *testing.T) {
	run(t, func(f *fixture) {
		view := f.root.Scope()
		f.listen(view, "queued", dawdle, events.Async(4))
		f.publish(1, 2)
		f.listen(f.root, "other", nil)
		f.check(view.Drain(f.Context()), "")
		f.want("queued 1", "queued 2")

		f.listen(view, "late", nil)
		f.check(bus.Publish(f.Context(), view, 3), "")
		f.check(view.Drain(f.Context()), "")
		f.want("other 3")
	})
}

func TestDrainAwaitsACallEvenAfterUnsubscribe(t *testing.T) {
	run(t, func(f *fixture) {
		unsubscribe := f.listen(f.root, "direct", dawdle)
		go f.publish(1)
		synctest.Wait()
		unsubscribe()
		f.check(f.root.Drain(f.Context()), "")
		f.want("direct 1")
	})
}

func TestHungListenerHoldsUpOnlyItsOwnDrain(t *testing.T) {
	run(t, func(f *fixture) {
		before, hung, after := f.root.Scope(), f.root.Scope(), f.root.Scope()
		f.listen(before, "before", nil)
		f.listen(hung, "hung", f.hang)
		f.listen(after, "after", nil)
		go f.publish(1)
		synctest.Wait()

		f.check(before.Drain(f.Context()), "")
		f.check(after.Drain(f.Context()), "")
		f.check(hung.Drain(f.aMinute()), "listener hung of int: still running: context deadline exceeded")
		f.unstick <- struct{}{}
		synctest.Wait()
		f.want("before 1", "hung 1")
	})
}

// The race detector checks this one: nothing but the bus orders the listener's
// write before the read.
func TestDrainShowsWhatAListenerDidThoughTheNextHangs(t *testing.T) {
	root := bus.New(bus.Config{})
	first, calls, unstick := root.Scope(), 0, make(chan struct{})
	defer close(unstick)
	entered := make(chan struct{})
	bus.Subscribe(first, func(context.Context, int) error { close(entered); calls++; return nil }, bus.Options{})
	bus.Subscribe(root, func(context.Context, int) error { <-unstick; return nil }, bus.Options{})
	go func() { _ = bus.Publish(t.Context(), root, 1) }()
	<-entered
	if err := first.Drain(t.Context()); err != nil || calls != 1 {
		t.Errorf("%d calls, %v", calls, err)
	}
}

func TestDrainAwaitsPublishesThatBeganWithDifferentListeners(t *testing.T) {
	run(t, func(f *fixture) {
		view := f.root.Scope()
		f.listen(view, "slow", func(n int) { time.Sleep(time.Duration(n) * time.Second) })
		go f.publish(3)
		synctest.Wait()
		f.listen(f.root, "before", nil, events.Order(-1))
		f.listen(f.root, "after", f.hang)
		go f.publish(2)
		synctest.Wait()
		f.check(view.Drain(f.Context()), "")
		f.want("before 2", "slow 2", "slow 3")
	})
}

func TestAbortedListenersLoseNoErrorAndLeaveTheirViews(t *testing.T) {
	run(t, func(f *fixture) {
		bus.Subscribe(f.root.Scope(), func(context.Context, int) error { return errBoom }, bus.Options{Name: "a"})
		f.listen(f.root.Scope(), "b", func(int) { runtime.Goexit() })
		f.listen(f.root.Scope(), "c", func(int) { runtime.Goexit() })
		f.listen(f.root.Scope(), "d", nil)
		go f.publish(1)
		synctest.Wait()
		f.check(f.root.Close(f.aMinute()), "")
		f.want("d 1", "reported listener a of int: boom\n"+
			"listener b of int: called runtime.Goexit\nlistener c of int: called runtime.Goexit")
	})
}

func TestDrainGivesUpOnceAndForAll(t *testing.T) {
	run(t, func(f *fixture) {
		view := f.root.Scope()
		f.listen(view, "hung", f.hang, events.Async(4))
		f.publish(1, 2)
		began := time.Now()
		text, stack, _ := strings.Cut(fmt.Sprint(view.Drain(f.aMinute())), "\n")
		f.note("%s, after %v", text, time.Since(began))
		f.want("listener hung of int: still running, 1 event left undelivered: context deadline exceeded; given up on at, after 1m0.4s")
		if !strings.Contains(stack, "(*fixture).hang") || strings.Contains(stack, "mailbox") {
			f.Errorf("want the listener's frames alone, got\n%s", stack)
		}
		f.check(f.root.Close(f.Context()), "")
		f.unstick <- struct{}{}
		synctest.Wait()
		f.want("hung 1")
	})
}

func TestDrainAwaitsAListenerThatObeysItsContext(t *testing.T) {
	run(t, func(f *fixture) {
		for i, result := range []error{fmt.Errorf("query: %w", context.Canceled), errBoom} {
			bus.Subscribe(f.root, func(ctx context.Context, _ int) error {
				<-ctx.Done()
				time.Sleep(time.Duration(i+1) * 100 * time.Millisecond)
				f.note("unwound")
				return result
			}, bus.Options{Name: "x", Async: true, Queue: 1})
		}
		f.publish(1, 2)
		const each = "listener x of int: still running, 1 event left undelivered: context deadline exceeded"
		f.check(f.root.Drain(f.aMinute()), each+"\n"+each)
		f.want("unwound", "unwound", "reported listener x of int: boom")
	})
}

func TestNoCallFollowsADrainThatRacesPublishers(t *testing.T) {
	root := bus.New(bus.Config{})
	var publishers sync.WaitGroup
	for range 2 {
		publishers.Go(func() {
			for bus.Publish(t.Context(), root, 1) == nil {
				runtime.Gosched()
			}
		})
	}
	for i := range 300 {
		view, heard := root.Scope(), make(chan struct{})
		signal := sync.OnceFunc(func() { close(heard) })
		var drained atomic.Bool
		bus.Subscribe(view, func(context.Context, int) error {
			signal()
			runtime.Gosched()
			if drained.Load() {
				t.Error("a call outlasted Drain")
			}
			return nil
		}, bus.Options{Async: i%2 == 0, Queue: 2})
		<-heard
		if err := view.Drain(t.Context()); err != nil {
			t.Error(err)
		}
		drained.Store(true)
	}
	if err := root.Close(t.Context()); err != nil {
		t.Error(err)
	}
	publishers.Wait()
}

func TestViewDescribesItsOwnSubscriptions(t *testing.T) {
	run(t, func(f *fixture) {
		view := f.root.Scope()
		f.listen(view, "a", nil)
		f.listen(view, "b", nil)
		unsubscribe := bus.Subscribe(view, func(context.Context, error) error { return nil }, bus.Options{Async: true, Queue: 1})
		describe := func(b *bus.Bus) { f.note("%v %v", b.Types(), b.Queued()) }
		describe(f.root)
		describe(view)
		unsubscribe()
		synctest.Wait()
		describe(view)
		f.want("[] false", "[int error] true", "[int] false")
	})
}

func TestAsyncListenersInheritTheConfiguredContext(t *testing.T) {
	type key struct{}
	b := bus.New(bus.Config{Context: context.WithValue(t.Context(), key{}, "value")})
	var got any
	bus.Subscribe(b, func(ctx context.Context, _ int) error { got = ctx.Value(key{}); return nil }, bus.Options{Async: true, Queue: 1})
	if err := errors.Join(bus.Publish(t.Context(), b, 1), b.Close(t.Context())); err != nil || got != "value" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestHeldEventsReachLaterListenersInOrder(t *testing.T) {
	run(t, func(f *fixture) {
		f.publish(0)
		f.root.Hold()
		f.note("%v", f.root.Holding())
		f.publish(1, 2)
		f.note("%v", f.root.Holding())
		f.listen(f.root, "heard", func(n int) {
			if n == 1 {
				f.publish(3)
			}
		})
		stop := bus.Subscribe(f.root, func(_ context.Context, n int) error { return fmt.Errorf("no %d", n) }, bus.Options{Name: "x"})
		f.check(f.root.Release(f.Context()), "listener x of int: no 1\nlistener x of int: no 2\nlistener x of int: no 3")
		stop()
		f.publish(4)
		f.check(f.root.Release(f.Context()), "")
		f.want("false", "true", "heard 1", "heard 2", "heard 3", "heard 4")
	})
}

// flood publishes 0, 1, 2... until a publish fails, and returns that number.
func (f *fixture) flood(ctx context.Context, pause time.Duration) (n int, err error) {
	for ; ; n++ {
		if err = bus.Publish(ctx, f.root, n); err != nil {
			return n, err
		}
		time.Sleep(pause)
	}
}

func TestReleaseOutlastsAFasterPublisher(t *testing.T) {
	run(t, func(f *fixture) {
		f.root.Hold()
		accepted, heard := make(chan int), 0
		go func() {
			n, _ := f.flood(f.Context(), time.Millisecond)
			accepted <- n
		}()
		synctest.Wait()
		bus.Subscribe(f.root, func(_ context.Context, n int) error {
			if dawdle(n); n != heard {
				f.Errorf("heard %d, want %d", n, heard)
			}
			heard++
			return nil
		}, bus.Options{})
		f.check(f.root.Release(f.Context()), "")
		time.Sleep(time.Minute)
		f.check(f.root.Close(f.Context()), "")
		if n := <-accepted; heard != n || n <= 1024 {
			f.Errorf("heard %d of %d", heard, n)
		}
	})
}

func TestWaitForReleaseEndsWithTheContextOrTheBus(t *testing.T) {
	run(t, func(f *fixture) {
		f.root.Hold()
		f.publish(1)
		f.listen(f.root, "hung", f.hang)
		go func() { _ = f.root.Release(f.Context()) }()
		synctest.Wait()
		n, err := f.flood(f.aMinute(), 0)
		f.note("%d %v", n, err)
		f.want("1024 events: earlier events are still held: context deadline exceeded")

		ctx := f.aMinute()
		time.AfterFunc(time.Second, func() { _ = f.root.Close(ctx) })
		f.check(bus.Publish(f.Context(), f.root, 2), bus.ErrClosed.Error())
		f.check(ctx.Err(), "")
	})
}

func TestListenersNeverWaitForRelease(t *testing.T) {
	const held = 2000
	answer := func(ctx context.Context, b *bus.Bus) error { return bus.Publish(ctx, b, "answer") }
	for name, way := range map[string]struct {
		async  bool
		answer func(context.Context, *bus.Bus) error
	}{
		"sync":  {false, func(_ context.Context, b *bus.Bus) error { return answer(context.Background(), b) }},
		"async": {true, func(_ context.Context, b *bus.Bus) error { return answer(context.Background(), b) }},
		"from a goroutine that it awaits": {false, func(ctx context.Context, b *bus.Bus) error {
			result := make(chan error)
			go func() { result <- answer(ctx, b) }()
			return <-result
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(f *fixture) {
				f.root.Hold()
				f.publish(make([]int, held)...)
				var answers atomic.Int32
				bus.Subscribe(f.root, func(context.Context, string) error { answers.Add(1); return nil }, bus.Options{})
				bus.Subscribe(f.root, func(ctx context.Context, _ int) error { return way.answer(ctx, f.root) },
					bus.Options{Async: way.async, Queue: 1})
				f.check(errors.Join(f.root.Release(f.Context()), f.root.Close(f.Context())), "")
				f.note("%d", answers.Load())
				f.want(fmt.Sprint(held))
			})
		})
	}
}

func TestHeldEventsAreBounded(t *testing.T) {
	b := bus.New(bus.Config{})
	b.Hold()
	for range 1 << 20 {
		if err := bus.Publish(t.Context(), b, 0); err != nil {
			t.Fatal(err)
		}
	}
	if err := bus.Publish(t.Context(), b, 0); !errors.Is(err, bus.ErrQueueFull) {
		t.Errorf("got %v, want ErrQueueFull", err)
	}
}

func TestReleaseSurvivesGoexit(t *testing.T) {
	run(t, func(f *fixture) {
		f.root.Hold()
		f.publish(1, 2, 3)
		f.listen(f.root, "quitter", func(n int) {
			if n < 3 {
				runtime.Goexit()
			}
		})
		go func() { _ = f.root.Release(f.Context()) }()
		synctest.Wait()
		f.publish(4)
		const report = "reported listener quitter of int: called runtime.Goexit"
		f.want(report, report, "quitter 3", "quitter 4")
	})
}

func TestSecondReleaseTakesOver(t *testing.T) {
	run(t, func(f *fixture) {
		f.root.Hold()
		f.publish(1, 2, 3)
		f.listen(f.root, "heard", func(n int) {
			if n == 1 {
				f.hang(n)
			}
		})
		go func() { f.check(f.root.Release(f.Context()), "") }()
		synctest.Wait()
		f.check(f.root.Release(f.Context()), "")
		f.publish(4)
		f.want("heard 2", "heard 3", "heard 4")
	})
}

func TestCloseDeliversOrCountsHeldEvents(t *testing.T) {
	run(t, func(f *fixture) {
		f.root.Hold()
		f.publish(1, 2, 3, 4)
		f.listen(f.root, "heard", func(n int) {
			if n == 2 {
				f.hang(n)
			}
		})
		f.check(f.root.Close(f.aMinute()), "events: 2 events left undelivered while held: context deadline exceeded\n"+
			"listener heard of int: still running: context deadline exceeded")
		f.want("heard 1")
	})
}

func TestDeliveringKnowsTheCallingGoroutine(t *testing.T) {
	for name, opt := range map[string]events.Option{"sync": nil, "async": events.Async(1)} {
		t.Run(name, func(t *testing.T) {
			run(t, func(f *fixture) {
				other := bus.New(bus.Config{})
				var descend func(depth int)
				descend = func(depth int) {
					if depth > 0 {
						descend(depth - 1)
						return
					}
					f.note("inside %v, other bus %v", f.root.Delivering(), other.Delivering())
					f.hang(0)
				}
				f.listen(f.root.Scope(), "depth", descend, opt)
				for _, deliver := range []func(){
					func() { f.publish(500) },
					func() { f.check(bus.Deliveries(f.root, 500)[0].Call(f.Context()), "") },
				} {
					go deliver()
					synctest.Wait()
					f.note("outside %v", f.root.Delivering())
					f.unstick <- struct{}{}
					synctest.Wait()
					f.want("inside true, other bus false", "outside false", "depth 500")
				}
			})
		})
	}
}

func TestSyncDeliveriesAreBare(t *testing.T) {
	run(t, func(f *fixture) {
		f.root.Hold()
		hung := f.root.Scope()
		f.listen(hung, "hung", f.hang, events.Order(1))
		unsubscribe := f.listen(f.root, "gone", nil)
		bus.Subscribe(f.root, func(context.Context, any) error { return errBoom }, bus.Options{Name: "failing"})
		f.listen(f.root, "panicking", func(int) { panic("ouch") })

		all := bus.Deliveries[any](f.root, 1)
		for _, d := range all {
			f.note("%s %v", d.Listener, d.Flush == nil)
		}
		unsubscribe()
		f.check(all[0].Call(f.Context()), "")
		f.check(all[1].Call(f.Context()), "boom")
		func() {
			defer func() { f.note("%v", recover()) }()
			_ = all[2].Call(f.Context())
		}()
		f.want("gone true", "failing true", "panicking true", "hung true", "ouch")

		go func() { f.check(all[3].Call(f.Context()), "") }()
		synctest.Wait()
		f.check(f.root.Drain(f.Context()), "")
		f.check(hung.Drain(f.aMinute()), "listener hung of int: still running: context deadline exceeded")
	})
}

func TestFlushWaitsForItsOwnEventOnly(t *testing.T) {
	run(t, func(f *fixture) {
		f.listen(f.root, "queued", func(n int) {
			if dawdle(n); n == 3 {
				f.hang(n)
			}
		}, events.Async(4))
		f.publish(1)
		second, third := bus.Deliveries(f.root, 2)[0], bus.Deliveries(f.root, 3)[0]
		f.check(errors.Join(second.Call(f.Context()), third.Call(f.Context()), second.Flush(f.Context())), "")
		f.want("queued 1", "queued 2")
		f.check(third.Flush(f.aMinute()), "context deadline exceeded")
		f.unstick <- struct{}{}
		f.check(third.Flush(f.Context()), "")
		f.want("queued 3")
	})
}

func TestAsBinderKnowsExactlyPublishers(t *testing.T) {
	type (
		embeds  struct{ events.Publisher[int] }
		derived events.Publisher[int]
	)
	for _, v := range []any{nil, 1, embeds{}, derived{}, &events.Publisher[int]{}, events.ContextFailed{}, bus.Publisher[int]{}} {
		if _, ok := bus.AsBinder(reflect.TypeOf(v)); ok {
			t.Errorf("%T has a Binder", v)
		}
	}
	run(t, func(f *fixture) {
		binder, ok := bus.AsBinder(reflect.TypeFor[events.Publisher[int]]())
		if !ok || binder.Event() != reflect.TypeFor[int]() {
			f.Fatalf("got %v, %v", binder, ok)
		}
		f.listen(f.root, "heard", nil)
		f.check(binder.Bind(f.root).(events.Publisher[int]).Publish(f.Context(), 1), "")
		f.want("heard 1")
	})
}
