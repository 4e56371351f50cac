package config

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
)

// Changed is published after a reload that changed a value. Live.Get already
// returns New.
type Changed[T any] struct{ Old, New T }

// Live holds the current T. It is safe for concurrent use.
type Live[T any] struct {
	current atomic.Pointer[T]
	turn    chan struct{} // held for a whole reload, so that events keep the order of the changes
	loader  *loader[T]
	changes events.Publisher[Changed[T]]
}

func newLive[T any](first T, l *loader[T], changes events.Publisher[Changed[T]]) (*Live[T], error) {
	if !l.used {
		if err := validateValue(&first); err != nil {
			return nil, fmt.Errorf("the overriding %T: %w", first, err)
		}
	}
	live := &Live[T]{turn: make(chan struct{}, 1), loader: l, changes: changes}
	live.current.Store(&first)
	return live, nil
}

// Get returns the current values. A reload never alters a T that was handed
// out; callers share its maps, slices and pointers, and must not alter them either.
func (l *Live[T]) Get() T { return *l.current.Load() }

// Reload loads a fresh T, as SIGHUP does. If that fails, the old values stay and
// the error says why. If a value differs, Reload publishes [Changed] and returns
// its listeners' errors, which undo nothing. It waits for a reload in progress
// until ctx ends, so a synchronous listener of Changed must not call it.
// If app.Override has replaced T, Reload reads nothing and fails.
func (l *Live[T]) Reload(ctx context.Context) error {
	return errors.Join(l.reload(ctx))
}

// onHangup has no caller to tell, so it logs.
func (l *Live[T]) onHangup(ctx context.Context) error {
	switch rejected, fromListeners := l.reload(ctx); {
	case rejected != nil:
		l.loader.log.Error("reload failed", zap.Error(rejected))
	case fromListeners != nil:
		l.loader.log.Error("a listener of the reload failed", zap.Error(fromListeners))
	}
	return nil
}

func (l *Live[T]) reload(ctx context.Context) (rejected, fromListeners error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err(), nil
	}
	if !l.loader.used {
		return errors.New("app.Override has replaced the configuration, so it has no source to reload; override its Source instead"), nil
	}
	fresh, err := l.loader.load()
	if err != nil {
		return fmt.Errorf("keeping the old configuration: %w", err), nil
	}
	old := l.Get()
	changed := !reflect.DeepEqual(old, fresh)
	l.loader.log.Info("reloaded", zap.Bool("changed", changed))
	if !changed {
		return nil, nil
	}
	l.current.Store(&fresh)
	return nil, l.changes.Publish(ctx, Changed[T]{Old: old, New: fresh})
}
