package events_test

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/events"
)

func TestListenersRunByOrderThenRegistration(t *testing.T) {
	b := events.NewBus()
	var calls recorder[string]
	concrete := func(name string, opts ...events.Option) {
		events.Subscribe(b, func(ctx context.Context, _ time.Duration) error { return calls.listen(ctx, name) }, opts...)
	}
	concrete("late", events.Order(5))
	concrete("first default")
	events.Subscribe(b, func(ctx context.Context, _ fmt.Stringer) error { return calls.listen(ctx, "interface") })
	concrete("last default")
	concrete("early", events.Order(-1))

	publish(t, b, time.Second)
	calls.want(t, "early", "first default", "interface", "last default", "late")
}

func TestEventsAreDispatchedOnTheirDynamicType(t *testing.T) {
	b := events.NewBus()
	var (
		durations recorder[time.Duration]
		stringers recorder[fmt.Stringer]
		queued    recorder[any]
	)
	events.Subscribe(b, durations.listen)
	events.Subscribe(b, stringers.listen)
	events.Subscribe(b, queued.listen, events.Async(8))

	publish(t, b, time.Second)
	publish[fmt.Stringer](t, b, time.Minute, time.May)
	publish[any](t, b, 7, time.Hour)
	closeBus(t, b)

	durations.want(t, time.Second, time.Minute, time.Hour)
	stringers.want(t, time.Second, time.Minute, time.May, time.Hour)
	queued.want(t, time.Second, time.Minute, time.May, 7, time.Hour)
}

func TestManyEventTypesStayApart(t *testing.T) {
	b := events.NewBus()
	var mine recorder[[500]bool]
	events.Subscribe(b, mine.listen)
	for n := range 1000 {
		publish(t, b, reflect.Zero(reflect.ArrayOf(n, reflect.TypeFor[bool]())).Interface())
	}
	mine.want(t, [500]bool{})
}

func TestContextEventHearsAllFive(t *testing.T) {
	b := events.NewBus()
	var r recorder[events.ContextEvent]
	events.Subscribe(b, r.listen)
	all := []events.ContextEvent{
		events.ContextRefreshed{}, events.ContextStarted{}, events.ContextStopped{},
		events.ContextClosed{}, events.ContextFailed{},
	}
	publish(t, b, all...)
	publish(t, b, "other")
	r.want(t, all...)
}

func TestPublisherFollowsChangesOfListeners(t *testing.T) {
	b := events.NewBus()
	typed, boxed := events.NewPublisher[int](b), events.NewPublisher[any](b)
	both := func(n int) {
		if a, b := typed.Publish(t.Context(), n), boxed.Publish(t.Context(), -n); a != nil || b != nil {
			t.Error(a, b)
		}
	}
	var ints recorder[int]
	var all recorder[any]
	both(1)
	leaveInts := events.Subscribe(b, ints.listen)
	both(2)
	leaveAll := events.Subscribe(b, all.listen)
	both(3)
	leaveInts()
	leaveInts()
	both(4)
	leaveAll()
	both(5)
	ints.want(t, 2, -2, 3, -3)
	all.want(t, 3, -3, 4, -4)
}

func failing(context.Context, int) error { return errBoom }

type broken struct{}

func (broken) listen(context.Context, int) error { return errBoom }

func TestFailuresAreJoinedAndStopNobody(t *testing.T) {
	b := events.NewBus()
	var last recorder[int]
	events.Subscribe(b, failing)
	events.Subscribe(b, func(context.Context, int) error { panic("ouch") }, events.Name("text"))
	events.Subscribe(b, broken{}.listen)
	events.Subscribe(b, func(context.Context, any) error { panic(context.Canceled) }, events.Name("error"))
	events.Subscribe(b, last.listen)

	err := events.Publish(t.Context(), b, 1)
	wantError(t, err, errBoom,
		"listener events_test.failing (publish_test.go:", "events_test.broken.listen (publish_test.go:",
		"listener text of int: panic: ouch", "TestFailuresAreJoinedAndStopNobody.func1")
	wantError(t, err, context.Canceled, "listener error ")
	if n := len(err.(interface{ Unwrap() []error }).Unwrap()); n != 4 {
		t.Errorf("%d errors are joined, want 4", n)
	}
	last.want(t, 1)
	closeBus(t, b)
}

func TestGoexitStopsNoOtherListener(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		log := captureLog(t)
		var neighbour, queued recorder[int]
		events.Subscribe(b, func(context.Context, int) error { runtime.Goexit(); return nil }, events.Name("quitter"))
		events.Subscribe(b, neighbour.listen)
		events.Subscribe(b, queued.listen, events.Async(1))
		go publish(t, b, 1)
		synctest.Wait()
		neighbour.want(t, 1)
		queued.want(t, 1)
		if !strings.Contains(log.String(), "listener quitter of int: called runtime.Goexit") {
			t.Errorf("logged %q", log)
		}
	})
}

func TestListenerMayUseTheBus(t *testing.T) {
	b := events.NewBus()
	var added, removed recorder[int]
	var leave, remove func()
	leave = events.Subscribe(b, func(context.Context, int) error {
		leave()
		remove()
		events.Subscribe(b, added.listen)
		publish(t, b, 2)
		return nil
	})
	remove = events.Subscribe(b, removed.listen)
	publish(t, b, 1, 3)
	added.want(t, 2, 3)
	removed.want(t)
}

func TestPublishDoesNotAllocate(t *testing.T) {
	for name, b := range map[string]*events.Bus{
		"sync": busWith(10), "components": busWithComponents(10), "async": busWith(10, events.Async(benchQueue)),
	} {
		ctx, p := t.Context(), events.NewPublisher[tick](b)
		allocs := testing.AllocsPerRun(10_000, func() {
			_ = p.Publish(ctx, tick{1000})
			_ = events.Publish(ctx, b, tick{1000})
		})
		if allocs != 0 {
			t.Errorf("%s: %v allocations", name, allocs)
		}
		closeBus(t, b)
	}
}

func TestMisuseIsExplained(t *testing.T) {
	ctx, b := t.Context(), events.NewBus()
	var noContext context.Context
	panicOf := func(f func()) (err error) {
		defer func() { err, _ = recover().(error) }()
		f()
		return nil
	}
	for _, bad := range []*events.Bus{nil, new(events.Bus)} {
		wantError(t, events.Publish(ctx, bad, 1), nil, "events.NewBus")
		wantError(t, bad.Close(ctx), nil, "events.NewBus")
		wantError(t, panicOf(func() { events.Subscribe(bad, ignore) }), nil, "events.NewBus")
		wantError(t, panicOf(func() { events.NewPublisher[int](bad) }), nil, "events.NewBus")
	}
	wantError(t, events.Publisher[int]{}.Publish(ctx, 1), nil, "zero Publisher")
	wantError(t, events.Publish[error](ctx, b, nil), nil, "nil event")
	wantError(t, events.Publish(noContext, b, 1), nil, "nil context")
	wantError(t, b.Close(noContext), nil, "nil context")
	wantError(t, panicOf(func() { events.Subscribe[int](b, nil) }), nil, "nil listener for int")
	wantError(t, panicOf(func() { events.Subscribe(b, ignore, events.Async(0)) }), nil, "events.Async(0)")

	var pointers recorder[*tick]
	events.Subscribe(b, pointers.listen, nil)
	publish[*tick](t, b, nil)
	pointers.want(t, nil)
}
