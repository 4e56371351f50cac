package config

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"syscall"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

// Module provides T as it was at the start, and a *[Live][T] that follows
// reloads. A failed load fails the build. The module claims SIGHUP, which then
// reloads and no longer closes the application. An application may have one
// Module for each T.
func Module[T any](source Source[T]) app.Option {
	return app.Options(app.Error(source.validate()), module[T](func() Source[T] { return source }))
}

// ModuleFrom is [Module] with the Source taken from the application's C, such
// as its parsed flags.
func ModuleFrom[C, T any](source func(C) Source[T]) app.Option {
	if source == nil {
		return app.Error(errors.New("config.ModuleFrom: the source function is nil"))
	}
	return module[T](source)
}

func module[T any](sourceConstructor any) app.Option {
	return app.Module("config",
		app.Provide(sourceConstructor, newLoader[T], newLive[T]),
		app.Component((*loader[T]).load, app.Unmanaged()),
		app.ListenSignal(syscall.SIGHUP, (*Live[T]).Reload),
	)
}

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

func newLive[T any](first T, l *loader[T], changes events.Publisher[Changed[T]]) *Live[T] {
	live := &Live[T]{turn: make(chan struct{}, 1), loader: l, changes: changes}
	live.current.Store(&first)
	return live
}

// Get returns the current values. A reload never alters a T that was handed
// out; callers share its maps, slices and pointers, and must not alter them either.
func (l *Live[T]) Get() T { return *l.current.Load() }

// Reload loads a fresh T, as SIGHUP does. If that fails, the old values stay and
// the error says why. If a value differs, Reload publishes [Changed] and returns
// its listeners' errors, which undo nothing. It waits for a reload in progress
// until ctx ends, so a synchronous listener of Changed must not call it.
func (l *Live[T]) Reload(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	fresh, err := l.loader.load()
	if err != nil {
		return fmt.Errorf("keeping the old configuration: %w", err)
	}
	old := l.Get()
	changed := !reflect.DeepEqual(old, fresh)
	l.loader.log.Info("reloaded", zap.Bool("changed", changed))
	if !changed {
		return nil
	}
	l.current.Store(&fresh)
	return l.changes.Publish(ctx, Changed[T]{Old: old, New: fresh})
}

// A loader is apart from Live so that T depends on no listener of Changed, and
// can serve components that are built first and closed last.
type loader[T any] struct {
	source Source[T]
	log    *zap.Logger
}

func newLoader[T any](source Source[T], log *zap.Logger) *loader[T] {
	return &loader[T]{source, log.With(zap.Stringer("type", reflect.TypeFor[T]()))}
}

func (l *loader[T]) load() (T, error) {
	result, err := l.source.load()
	if result.hadFile {
		l.source.Optional = false // if it vanishes, a reload must not fall back to the defaults
	}
	if len(result.unknownVariables) > 0 {
		l.log.Warn("these variables match no setting", zap.Strings("names", result.unknownVariables))
	}
	return result.value, err
}
