//go:build unix

package faults

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

// The timeouts leave what follows a hang hundreds of milliseconds, which a busy
// machine needs.
const (
	startTimeout = 2 * time.Second
	closeTimeout = 5 * time.Second
)

// site is a place where a world can go wrong. Constructors are C's, and the
// other steps that belong to a component are B's.
type site string

const (
	inConstructor   site = "constructor"
	inBlocking      site = "blocking constructor"
	inInvoke        site = "invoke"
	inRefreshed     site = "ContextRefreshed listener"
	inStart         site = "Start"
	inStarted       site = "ContextStarted listener"
	inRun           site = "Run"
	inTask          site = "task"
	inAsync         site = "async listener"
	inStopped       site = "ContextStopped listener"
	inFailed        site = "ContextFailed listener"
	inClosed        site = "ContextClosed listener"
	inShutdownHook  site = "shutdown hook"
	inStop          site = "Stop"
	inDispose       site = "dispose"
	plantedText          = "the planted fault"
	plantedExitCode      = 7
)

var errPlanted = errors.New(plantedText)

type codedError struct{ error }

func (codedError) ExitCode() int { return plantedExitCode }

// fault is what happens at the site.
type fault func(context.Context, *world) error

func fails(context.Context, *world) error   { return errPlanted }
func panics(context.Context, *world) error  { panic(plantedText) }
func goexits(context.Context, *world) error { runtime.Goexit(); return nil }
func hangs(context.Context, *world) error   { hang(); return nil }

func overruns(ctx context.Context, _ *world) error {
	<-ctx.Done()
	return ctx.Err()
}

func logsFatal(_ context.Context, w *world) error {
	defer say("deferred call")
	w.log.Load().Fatal(plantedText)
	say("Fatal returned")
	return nil
}

// callsClose leaves out its context, by which ebb would know it more easily.
func callsClose(_ context.Context, w *world) error { return w.app.Load().Close(context.Background()) }

func callsShutdown(_ context.Context, w *world) error {
	w.app.Load().Shutdown(codedError{errPlanted})
	return nil
}

// plot is the story of one child.
type plot struct {
	site  site
	fault fault
	// signalled holds the fault back until the parent has sent a signal.
	signalled bool
	// timesOut shortens the start timeout, which otherwise must never pass.
	timesOut bool
	// fx makes the world of fx options alone.
	fx bool
	// meanwhile runs on a goroutine of its own once the world is running.
	meanwhile func(*world)
	extra     []app.Option
}

// world is an application of four components that journal every step: C uses
// B, which uses A, and U is unrelated.
type world struct {
	plot
	app       atomic.Pointer[app.App]
	log       atomic.Pointer[zap.Logger]
	lifecycle fx.Lifecycle // B's

	uBuilt, uStarted, struck chan struct{}
	helpers                  sync.WaitGroup
}

func (p plot) world() *world {
	return &world{plot: p, uBuilt: make(chan struct{}), uStarted: make(chan struct{}), struck: make(chan struct{})}
}

// main runs the plot and exits.
func (p plot) main() {
	if p.fx {
		p.mainByRun() // fx options cannot have the App injected
	}
	app.Main(p.world().options())
}

func (p plot) mainByRun() {
	w := p.world()
	a := app.New(w.options())
	w.app.Store(a)
	if w.fx {
		go func() {
			until(func() bool { return a.State() == app.StateRunning })
			w.running()
		}()
	}
	err := a.Run(context.Background())
	say("Run returned")
	w.helpers.Wait()
	os.Exit(app.ExitCode(err))
}

func (w *world) running() {
	say("running")
	if w.meanwhile != nil {
		w.meanwhile(w)
	}
}

func (w *world) closing() bool { return w.app.Load().State() >= app.StateClosing }

// at strikes if here is the plot's site.
func (w *world) at(ctx context.Context, here site) error {
	if here != w.site {
		return nil
	}
	// U is concurrent with the rest. Waiting for it makes the outcome definite.
	if <-w.uBuilt; here == inStart {
		<-w.uStarted
	}
	if w.signalled {
		awaitSignal(syscall.SIGTERM, func() { say("struck") })
		until(w.closing)
	} else {
		say("struck")
	}
	close(w.struck)
	return w.fault(ctx, w)
}

// untilClosing is the context of a step that gets none.
func (w *world) untilClosing() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		until(w.closing)
	}()
	return ctx
}

type part struct {
	w    *world
	name string
}

type (
	U struct{ part }
	A struct{ part }
	B struct{ part }
	C struct{ part }
)

func (w *world) build(name string) part {
	say("built %s", name)
	if name == "U" {
		close(w.uBuilt)
	}
	return part{w: w, name: name}
}

func (p part) at(ctx context.Context, here site) error {
	if p.name != "B" {
		return nil
	}
	return p.w.at(ctx, here)
}

var errOther = errors.New("another failure")

func (p part) Start(ctx context.Context) error {
	if p.name == "B" && p.w.site == inFailed {
		return errOther
	}
	if err := p.at(ctx, inStart); err != nil {
		return err
	}
	say("started %s", p.name)
	if p.name == "U" {
		close(p.w.uStarted)
	}
	return nil
}

func (p part) Stop(ctx context.Context) error {
	sayStep(ctx, "stop "+p.name)
	return p.at(ctx, inStop)
}

func (p part) Dispose(ctx context.Context) error {
	sayStep(ctx, "dispose "+p.name)
	return p.at(ctx, inDispose)
}

func (b *B) Run(ctx context.Context) error {
	if err := b.at(ctx, inRun); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

type ping struct{}

func (b *B) onPing(ctx context.Context, _ ping) error { return b.at(ctx, inAsync) }

func (w *world) newU() *U { return &U{w.build("U")} }

func (w *world) newA(a *app.App, log *zap.Logger) (*A, error) {
	w.app.Store(a)
	w.log.Store(log)
	if _, err := a.AddShutdownHook("farewell", w.shutdownHook); err != nil {
		return nil, err
	}
	say("shutdown hook added")
	return &A{w.build("A")}, nil
}

func (w *world) newB(_ *A, lc fx.Lifecycle) *B {
	w.lifecycle = lc
	return &B{w.build("B")}
}

func (w *world) newC(*B) (*C, error) { return w.buildC(w.untilClosing(), inConstructor) }

func (w *world) dialC(ctx context.Context, _ *B, _ *U) (*C, error) { return w.buildC(ctx, inBlocking) }

func (w *world) buildC(ctx context.Context, here site) (*C, error) {
	if err := w.at(ctx, here); err != nil {
		return nil, err
	}
	return &C{w.build("C")}, nil
}

func (w *world) firstInvoke() error { return w.at(w.untilClosing(), inInvoke) }

func (w *world) shutdownHook(ctx context.Context) error {
	sayStep(ctx, "shutdown hook")
	return w.at(ctx, inShutdownHook)
}

func (w *world) faultyTask(ctx context.Context) error { return w.at(ctx, inTask) }

// steadyTask lasts until the close cancels it.
func (w *world) steadyTask(ctx context.Context, pings events.Publisher[ping]) error {
	say("task began")
	defer say("task ended")
	err := pings.Publish(context.WithoutCancel(ctx), ping{})
	go w.running()
	<-ctx.Done()
	return err
}

func (w *world) hear(ctx context.Context, event events.ContextEvent) error {
	switch event.(type) {
	case events.ContextRefreshed:
		say("ContextRefreshed")
		return w.at(ctx, inRefreshed)
	case events.ContextStarted:
		say("ContextStarted")
		return w.at(ctx, inStarted)
	case events.ContextStopped:
		sayStep(ctx, "ContextStopped")
		return w.at(ctx, inStopped)
	case events.ContextFailed:
		sayStep(ctx, "ContextFailed")
		return w.at(ctx, inFailed)
	}
	sayStep(ctx, "ContextClosed")
	return w.at(ctx, inClosed)
}

func (w *world) options() app.Option {
	if w.fx {
		return app.Options(w.fxOptions(), app.Options(w.extra...))
	}
	var newC any = w.newC
	if w.site == inBlocking {
		newC = w.dialC
	}
	options := []app.Option{
		app.CloseTimeout(closeTimeout),
		app.Provide(w.newU, w.newA, newC),
		app.Component(w.newB, app.Supervised()),
		app.Invoke(w.firstInvoke, func() { say("invoked") }),
		app.Task(w.steadyTask),
		app.Task(w.faultyTask),
		app.On(w.hear),
		app.Listen((*B).onPing, events.Async(1)),
	}
	if w.timesOut {
		options = append(options, app.StartTimeout(startTimeout))
	}
	return app.Options(append(options, w.extra...)...)
}

// In fx, each component is a value that is open from the moment it is built,
// and a service over it that starts and stops.
type service[T any] struct{}

func serve[T interface {
	Start(context.Context) error
	Stop(context.Context) error
}](value T, lc fx.Lifecycle) service[T] {
	lc.Append(fx.Hook{OnStart: value.Start, OnStop: value.Stop})
	return service[T]{}
}

func disposedBy[T interface{ Dispose(context.Context) error }](lc fx.Lifecycle, value T) T {
	lc.Append(fx.StopHook(value.Dispose))
	return value
}

func (w *world) fxOptions() app.Option {
	limit := app.Options()
	switch {
	case w.timesOut && w.site == inStart:
		limit = app.Fx(fx.StartTimeout(startTimeout))
	case w.timesOut:
		limit = app.StartTimeout(startTimeout) // fx's own leaves building out
	}
	return app.Options(limit, app.Fx(
		fx.StopTimeout(closeTimeout*7/10),
		fx.Provide(
			func(lc fx.Lifecycle) *U { return disposedBy(lc, w.newU()) },
			func(lc fx.Lifecycle) *A { return disposedBy(lc, &A{w.build("A")}) },
			func(lc fx.Lifecycle, _ service[*A]) *B { return disposedBy(lc, w.newB(nil, lc)) },
			func(lc fx.Lifecycle, _ service[*B]) (*C, error) {
				c, err := w.newC(nil)
				if err != nil {
					return nil, err
				}
				return disposedBy(lc, c), nil
			},
			serve[*U], serve[*A], serve[*B], serve[*C],
		),
		fx.Invoke(func(service[*U], service[*C]) {}, w.firstInvoke, func() { say("invoked") }),
	))
}
