package schedule

import (
	"context"
	"errors"
	"math"
	"path"
	"reflect"
	"runtime"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/lifecycle"
)

// jobPhase comes after the servers in a close, so that a last run sees the last
// request, and before the pools, to which jobs may submit.
const jobPhase = lifecycle.PhaseLate - 100

// ownConfig is Config under a type that cannot collide with one the user provides.
type ownConfig Config

// shared is included by every option of this package, and counts once.
var shared = app.Module("schedule",
	app.Component(func() ownConfig { return ownConfig{} }, app.Default()),
	app.Provide(newScheduler),
	app.Listen((*Scheduler).onStarted, events.Order(math.MaxInt)),
	app.Listen((*Scheduler).onClosing, events.Order(math.MinInt)),
)

// Module provides the *[Scheduler] with the given settings. An application has
// one, and needs this option only to change a setting.
func Module(cfg Config) app.Option {
	_, err := cfg.location()
	return app.Options(shared, app.Supply(ownConfig(cfg)), app.Error(err))
}

// ModuleFrom is [Module] with settings taken from the application's C.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("schedule.ModuleFrom: the settings function is nil"))
	}
	return app.Options(shared, app.Provide(func(c C) ownConfig { return ownConfig(settings(c)) }))
}

// Add runs a method of the application's C at the job's times, as in
// Add(Job{Cron: "@daily"}, (*Reports).Send). For several dependencies, C may be
// a struct that embeds fx.In. A bad Job is a wiring mistake.
//
// A run's error or panic is logged, and the job runs again when it is next due.
// Its context stays live during a close, until the time to wait for it is nearly
// over; a run cancelled then makes the close fail.
func Add[C any](job Job, run func(C, context.Context) error) app.Option {
	if run == nil {
		return app.Error(errors.New("schedule.Add: the job's function is nil"))
	}
	if _, err := named(job, run).timetable(time.UTC); err != nil {
		return app.Error(err)
	}
	return jobModule(named(job, run).Name, func(c C, s *Scheduler, log *zap.Logger) (*runner, error) {
		return newRunner(named(job, run), bind(run, c), s, log)
	})
}

// AddFrom is [Add] with the Job taken from the application's S. A bad Job fails
// the build, before anything has started.
func AddFrom[S, C any](job func(S) Job, run func(C, context.Context) error) app.Option {
	if job == nil || run == nil {
		return app.Error(errors.New("schedule.AddFrom: a function is nil"))
	}
	return jobModule(named(Job{}, run).Name, func(from S, c C, s *Scheduler, log *zap.Logger) (*runner, error) {
		return newRunner(named(job(from), run), bind(run, c), s, log)
	})
}

// The name tells the jobs apart in errors and in the graph.
func jobModule(name string, constructor any) app.Option {
	return app.Options(shared, app.Module("schedule",
		app.Component(constructor, app.Named(name), app.Private(), app.InPhase(jobPhase))))
}

func bind[C any](run func(C, context.Context) error, c C) func(context.Context) error {
	return func(ctx context.Context) error { return run(c, ctx) }
}

func named[C any](job Job, run func(C, context.Context) error) Job {
	if job.Name == "" {
		job.Name = path.Base(runtime.FuncForPC(reflect.ValueOf(run).Pointer()).Name())
	}
	return job
}
