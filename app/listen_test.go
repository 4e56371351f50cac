package app_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

type note string

func (n note) String() string { return string(n) }

func hear[E fmt.Stringer](s *serviceA, _ context.Context, e E) error {
	time.Sleep(time.Second)
	s.j.Add("heard " + e.String())
	return nil
}

// farewell publishes as it is built, and again, slowly, as it closes.
func farewell(p events.Publisher[note]) (int, func(context.Context) error, error) {
	return 0, func(ctx context.Context) error {
		time.Sleep(time.Second)
		return p.Publish(ctx, "goodbye")
	}, p.Publish(context.Background(), "hello")
}

func TestPublishersFirstAndLastEventsAreHeard(t *testing.T) {
	for name, listener := range map[string]app.Option{
		"synchronous":  app.Listen(hear[note]),
		"interface":    app.Listen(hear[fmt.Stringer]),
		"asynchronous": app.Listen(hear[note], events.Async(4)),
		"subscribed by hand": app.Invoke(func(s *serviceA, b *events.Bus) {
			events.Subscribe(b, func(ctx context.Context, n note) error { return hear(s, ctx, n) }, events.Async(4))
		}),
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, j *testkit.Journal) {
				a := quiet(app.Provide(farewell), provideA(j), listener)
				testkit.NoError(t, a.Start(t.Context()))
				time.Sleep(time.Minute)
				j.Expect(t, "build a", "heard hello | start a")
				testkit.NoError(t, a.Close(t.Context()))
				j.Expect(t, "heard goodbye", "stop a", "dispose a")
			})
		})
	}
}

func TestListenerIsNotCalledAfterItsComponentClosed(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cycle(t,
			app.Provide(farewell, func(int) *serviceA { return &serviceA{"a", j} }),
			app.Listen(hear[note]),
			app.On(func(_ context.Context, n note) error { j.Add("unowned heard " + n.String()); return nil }),
		)
		j.Expect(t, "heard hello", "unowned heard hello", "start a", "stop a", "dispose a", "unowned heard goodbye")
	})
}

func TestBuiltListenersHearOfAFailedBuild(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(provideA(j), app.Provide(farewell, newBrokenB), app.Listen(hear[note]),
			app.Listen(func(_ *serviceA, _ context.Context, e events.ContextFailed) error {
				testkit.ErrorContains(t, e.Err, "not today")
				j.Add("ContextFailed")
				return nil
			}),
			app.Listen(func(*resourceB, context.Context, events.ContextFailed) error { j.Add("never built"); return nil }),
		)
		testkit.ErrorContains(t, a.Start(t.Context()), "not today")
		j.Expect(t, "build a", "heard hello", "ContextFailed", "heard goodbye", "dispose a")
	})
}

func TestEveryClosedListenerIsCalledWhileComponentsWork(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cause := errors.New("refused")
		on := func(fn func(), opts ...events.Option) app.Option {
			return app.On(func(context.Context, events.ContextClosed) error { fn(); return nil }, opts...)
		}
		a := quiet(provideA(j),
			on(func() { j.Add("second") }),
			on(func() { panic(cause) }),
			on(func() { time.Sleep(time.Second); j.Add("asynchronous") }, events.Async(1)),
			on(func() { <-t.Context().Done() }),
			on(func() { j.Add("last") }),
			on(func() { j.Add("first") }, events.Order(-1)),
		)
		testkit.NoError(t, a.Start(t.Context()))
		j.Take()
		if err := a.Close(t.Context()); !errors.Is(err, cause) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Close: %v", err)
		}
		j.Expect(t, "first", "second", "asynchronous", "last", "stop a", "dispose a")
	})
}
