package pool

import (
	"context"
	"errors"
	"reflect"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// drainPhase comes after the servers and the scheduled jobs in a close, since
// they may submit until they are done.
const drainPhase = lifecycle.PhaseLate - 200

// Module provides a *[Pool], and closes it in two steps. When the servers have
// drained, the tasks accepted so far finish while every other service is still
// open. When the pool's users have closed, and so cannot submit any more,
// [Pool.Close] runs, ahead of all components that do not use the pool. Either
// step escalates as Close does. App.Stop takes only the first step.
func Module(cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module[*Pool](func(ctx context.Context, log *zap.Logger) (*Pool, error) {
		return New(ctx, cfg, log)
	}))
}

// ModuleFrom is [Module] with settings taken from the application's C.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("pool.ModuleFrom: the settings function is nil"))
	}
	return module[*Pool](func(ctx context.Context, c C, log *zap.Logger) (*Pool, error) {
		return New(ctx, settings(c), log)
	})
}

// For is a further pool of an application. The type T only tells it from the others.
type For[T any] struct{ *Pool }

// ModuleFor is [Module] for a further pool, which it provides as a [For][T].
func ModuleFor[T any](cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module[For[T]](func(ctx context.Context, log *zap.Logger) (For[T], error) {
		return newFor[T](ctx, cfg, log)
	}))
}

// ModuleForFrom is [ModuleFor] with settings taken from the application's C.
func ModuleForFrom[T, C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("pool.ModuleForFrom: the settings function is nil"))
	}
	return module[For[T]](func(ctx context.Context, c C, log *zap.Logger) (For[T], error) {
		return newFor[T](ctx, settings(c), log)
	})
}

func newFor[T any](ctx context.Context, cfg Config, log *zap.Logger) (For[T], error) {
	p, err := New(ctx, cfg, log.With(zap.Stringer("pool", reflect.TypeFor[T]())))
	return For[T]{p}, err
}

func module[P drainable](constructor any) app.Option {
	return app.Module("pool",
		app.Component(constructor, app.UsesAll(), app.InPhase(lifecycle.PhaseDefault)),
		app.Component(newDrainer[P], app.UsesAll(), app.InPhase(drainPhase)),
	)
}

type drainable interface{ drain(context.Context) error }

// A drainer takes the first step of the close. The pool itself cannot: it closes
// after its users, and their tasks tend to need them.
type drainer[P drainable] struct{ pool P }

func newDrainer[P drainable](pool P) *drainer[P] { return &drainer[P]{pool} }

func (*drainer[P]) Start(context.Context) error { return nil }

func (d *drainer[P]) Stop(ctx context.Context) error { return d.pool.drain(ctx) }
