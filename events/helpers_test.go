package events_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/events"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

// inBubble runs test in virtual time with a bus that is closed afterwards.
func inBubble(t *testing.T, test func(t *testing.T, b *events.Bus)) {
	synctest.Test(t, func(t *testing.T) {
		b := events.NewBus()
		defer b.Close(context.Background())
		test(t, b)
	})
}

// recorder is a listener that keeps what it hears.
type recorder[E comparable] struct {
	mu    sync.Mutex
	heard []E
}

func (r *recorder[E]) listen(_ context.Context, e E) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, e)
	return nil
}

// after returns a listener that records once release is closed.
func (r *recorder[E]) after(release <-chan struct{}) func(context.Context, E) error {
	return func(ctx context.Context, e E) error {
		<-release
		return r.listen(ctx, e)
	}
}

func (r *recorder[E]) want(t *testing.T, want ...E) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.heard, want) {
		t.Errorf("heard %v, want %v", r.heard, want)
	}
}

func publish[E any](t *testing.T, b *events.Bus, all ...E) {
	t.Helper()
	for _, e := range all {
		if err := events.Publish(t.Context(), b, e); err != nil {
			t.Errorf("Publish(%v): %v", e, err)
		}
	}
}

func closeBus(t *testing.T, b *events.Bus) {
	t.Helper()
	if err := b.Close(t.Context()); err != nil {
		t.Errorf("Close: %v", err)
	}
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// wantError checks that err matches target, unless that is nil, and contains parts.
func wantError(t *testing.T, err, target error, parts ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Errorf("got error %v, want %v %q", err, target, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q: %v", part, err)
		}
	}
}
