package events_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/events"
)

func TestCloseAwaitsCallsAndRefusesPublishes(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var r, late recorder[int]
		release := make(chan struct{})
		events.Subscribe(b, r.after(release))
		go publish(t, b, 1)
		synctest.Wait()
		time.AfterFunc(time.Minute, func() {
			wantError(t, events.Publish(t.Context(), b, 2), events.ErrClosed)
			close(release)
		})
		closeBus(t, b)
		r.want(t, 1)

		closeBus(t, b)
		events.Subscribe(b, late.listen, events.Async(1))()
		wantError(t, events.Publish(t.Context(), b, 3), events.ErrClosed)
		wantError(t, events.Publish[any](t.Context(), b, "unheard"), events.ErrClosed)
		late.want(t)
	})
}

func TestCloseDeliversFollowUpEvents(t *testing.T) {
	for name, opt := range map[string]events.Option{"sync": nil, "async": events.Async(1)} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, b *events.Bus) {
				var r recorder[int]
				events.Subscribe(b, func(ctx context.Context, n int) error {
					time.Sleep(time.Second)
					_ = r.listen(ctx, n)
					if n > 0 {
						publish(t, b, n-1)
					}
					return nil
				}, opt)
				go publish(t, b, 3)
				synctest.Wait()
				closeBus(t, b)
				r.want(t, 3, 2, 1, 0)
			})
		})
	}
}

func TestCloseCutsOffAnEndlessChain(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var last error
		events.Subscribe(b, func(ctx context.Context, n int) error {
			time.Sleep(time.Second)
			last = events.Publish(ctx, b, n+1)
			return nil
		}, events.Async(1))
		publish(t, b, 0)
		closeBus(t, b)
		wantError(t, last, events.ErrClosed)
	})
}

func TestCloseGivesUpAndSaysWhatIsLeft(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		var obedient, healthy recorder[int]
		release := make(chan struct{})
		defer close(release)
		events.Subscribe(b, func(ctx context.Context, n int) error {
			if n >= 2 {
				<-ctx.Done()
			}
			return obedient.listen(ctx, n)
		}, events.Async(8), events.Name("obedient"))
		events.Subscribe(b, healthy.listen, events.Async(8))
		events.Subscribe(b, new(recorder[string]).after(release), events.Name("hung"))
		publish(t, b, 1, 2, 3, 4, 5)
		go publish(t, b, "hang")
		synctest.Wait()

		patient := make(chan error)
		go func() { patient <- b.Close(t.Context()) }()
		err := b.Close(within(t, time.Second))
		const want = "listener hung of string: still running: context deadline exceeded\n" +
			"listener obedient of int: still running, 3 events left undelivered: context deadline exceeded"
		if !errors.Is(err, context.DeadlineExceeded) || err.Error() != want {
			t.Errorf("Close: %v\nwant: %s", err, want)
		}
		wantError(t, <-patient, err)
		wantError(t, b.Close(t.Context()), err)
		synctest.Wait()
		obedient.want(t, 1, 2)
		healthy.want(t, 1, 2, 3, 4, 5)
	})
}

func TestPublishOvertakenByCloseSaysSo(t *testing.T) {
	for _, kind := range []events.Option{nil, events.Async(1)} {
		inBubble(t, func(t *testing.T, b *events.Bus) {
			var slow, missed recorder[int]
			release := make(chan struct{})
			events.Subscribe(b, slow.after(release))
			events.Subscribe(b, missed.listen, kind)
			time.AfterFunc(time.Second, func() {
				defer close(release)
				wantError(t, b.Close(within(t, time.Second)), context.DeadlineExceeded)
			})
			wantError(t, events.Publish(t.Context(), b, 1), events.ErrClosed)
			missed.want(t)
		})
	}
}

func TestCloseOfAnIdleBusNeedsNoTime(t *testing.T) {
	inBubble(t, func(t *testing.T, b *events.Bus) {
		events.Subscribe(b, ignore)
		events.Subscribe(b, ignore, events.Async(1))
		publish(t, b, tick{})
		synctest.Wait()
		if err := b.Close(within(t, 0)); err != nil {
			t.Error(err)
		}
	})
}

func TestCloseFromAListenerOnlyBegins(t *testing.T) {
	for name, opt := range map[string]events.Option{"sync": nil, "async": events.Async(1)} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, b *events.Bus) {
				var r recorder[int]
				events.Subscribe(b, func(ctx context.Context, n int) error {
					closeBus(t, b)
					return r.listen(ctx, n)
				}, opt)
				publish(t, b, 1)
				synctest.Wait()
				r.want(t, 1)
				wantError(t, events.Publish(t.Context(), b, 2), events.ErrClosed)
			})
		})
	}
}

func TestCloseFromAListenerOfAnotherBusWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, inner *events.Bus) {
		var r recorder[int]
		release := make(chan struct{})
		time.AfterFunc(time.Minute, func() { close(release) })
		events.Subscribe(inner, r.after(release), events.Async(1))
		publish(t, inner, 1)

		outer := events.NewBus()
		events.Subscribe(outer, func(ctx context.Context, _ string) error { return inner.Close(ctx) })
		publish(t, outer, "close")
		r.want(t, 1)
	})
}
