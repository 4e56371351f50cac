//go:build unix

package faults

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

// pastDuplicates is longer than the time in which a second SIGINT is a copy.
const pastDuplicates = 700 * time.Millisecond

func waitsForParent(context.Context, *world) error {
	awaitParent()
	return nil
}

// heldInStop is a world whose close goes on only when the parent lets it.
var heldInStop = plot{site: inStop, fault: waitsForParent, extra: []app.Option{app.CloseTimeout(patience)}}

func TestEachDefaultSignalCloses(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			c := spawn(t, plot{extra: []app.Option{app.On(func(_ context.Context, e events.ContextClosed) error {
				say("heard of %v", e.Signal)
				return e.Cause
			})}}.main)
			c.signalAfter("running", sig)
			o := c.exits(0)
			closedCleanly(o)
			o.said("heard of " + sig.String())
		})
	}
}

func TestSignalIsCaughtInTheFirstConstructor(t *testing.T) {
	t.Parallel()
	c := spawn(t, func() {
		app.Main(
			app.Provide(func(a *app.App) closer {
				_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
				until(func() bool { return a.State() == app.StateClosing })
				return "first"
			}),
			app.Provide(func(closer) int { say("built second"); return 0 }),
		)
	})
	o := c.exits(0)
	o.said("close first")
	o.neverSaid("built second")
}

func TestStormNeverCutsTheCloseShort(t *testing.T) {
	t.Parallel()
	c := spawn(t, heldInStop.main)
	c.await("running")
	over, calm := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(calm)
		// It lasts until the child is gone, so it covers the exit as well.
		for c.cmd.Process.Signal(syscall.SIGTERM) == nil && c.cmd.Process.Signal(syscall.SIGHUP) == nil {
			select {
			case <-over:
				return
			case <-time.After(50 * time.Microsecond):
			}
		}
	}()
	defer func() { close(over); <-calm }()

	c.await("struck")
	time.Sleep(pastDuplicates)
	c.proceed()
	closedCleanly(c.exits(0))
}

func TestSecondInterruptExitsAtOnce(t *testing.T) {
	t.Parallel()
	for _, first := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run("after "+first.String(), func(t *testing.T) {
			t.Parallel()
			o := interruptAgain(spawn(t, heldInStop.main), first)
			o.neverSaid("dispose B", "stop A")
			unfinished := o.logged("interrupted again: exiting without waiting").Unfinished
			if !slices.ContainsFunc(unfinished, hasPrefix("stop *faults.B")) {
				t.Errorf("unfinished: %q", unfinished)
			}
		})
	}
	t.Run("with a silent logger", func(t *testing.T) {
		t.Parallel()
		o := interruptAgain(spawn(t, heldInStop.with(app.WithLogger(zap.NewNop())).main), syscall.SIGINT)
		testkit.ErrorContains(t, textError(o.stderr), "interrupted again", "stop *faults.B")
	})
	t.Run("with a full pipe", func(t *testing.T) {
		t.Parallel()
		interruptAgain(spawn(t, heldInStop.main, fullPipe(t)), syscall.SIGINT)
	})
}

func interruptAgain(c *child, first os.Signal) outcome {
	c.t.Helper()
	c.signalAfter("running", first)
	c.await("struck")
	time.Sleep(pastDuplicates)
	c.signal(os.Interrupt)
	return c.exits(130)
}

func (p plot) with(options ...app.Option) plot {
	p.extra = slices.Concat(p.extra, options)
	return p
}

func TestPromptSecondInterruptIsADuplicate(t *testing.T) {
	// It must be quick, so it runs alone and the child sends the copy itself.
	c := spawn(t, plot{extra: []app.Option{app.On(func(context.Context, events.ContextClosed) error {
		awaitSignal(os.Interrupt, func() { must(syscall.Kill(os.Getpid(), syscall.SIGINT)) })
		time.Sleep(100 * time.Millisecond) // time for a wrong exit
		return nil
	})}}.main)
	c.signalAfter("running", os.Interrupt)
	closedCleanly(c.exits(0))
}

func TestFirstInterruptDuringACloseOnlyWaits(t *testing.T) {
	t.Parallel()
	p := heldInStop
	p.meanwhile = func(w *world) { w.app.Load().Shutdown(nil) }
	c := spawn(t, p.main)
	c.await("struck")
	time.Sleep(pastDuplicates)
	c.signal(os.Interrupt)
	time.Sleep(100 * time.Millisecond) // time for a wrong exit
	c.proceed()
	closedCleanly(c.exits(0))
}

// ignoring has the child inherit a signal as ignored, as nohup does for HUP and
// a script's & does for INT.
func ignoring(name string) func(*exec.Cmd) {
	return func(cmd *exec.Cmd) {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap '' ` + name + `; exec "$@"`, "sh"}, cmd.Args...)
	}
}

// outlives checks that sig does not close a world.
func outlives(c *child, sig syscall.Signal) {
	c.t.Helper()
	c.signalAfter("running", sig)
	time.Sleep(100 * time.Millisecond) // time for a wrong close
	c.signal(syscall.SIGTERM)
	o := c.exits(0)
	o.closedAll()
	o.closedBecause("signal: terminated")
}

func TestIgnoredSignalStaysIgnored(t *testing.T) {
	t.Parallel()
	for name, sig := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outlives(spawn(t, plot{}.main, ignoring(name)), sig)
		})
	}
	t.Run("after something has listened to it", func(t *testing.T) {
		t.Parallel()
		outlives(spawn(t, func() {
			runBriefly(app.OnSignal(syscall.SIGHUP, func(context.Context) error { return nil }))
			plot{}.main()
		}, ignoring("HUP")), syscall.SIGHUP)
	})
	t.Run("SIGPIPE, after Run", func(t *testing.T) {
		t.Parallel()
		spawn(t, func() {
			signal.Ignore(syscall.SIGPIPE)
			runBriefly()
			_ = prints(context.Background(), nil)
		}, closedPipe(t)).exits(0).said("both writes failed")
	})
}

// runBriefly runs an application to its end, in silence.
func runBriefly(options ...app.Option) {
	must(quiet(app.Task(func() {}), app.Options(options...)).Run(context.Background()))
}

func quiet(options ...app.Option) *app.App {
	return app.New(app.WithLogger(zap.NewNop()), app.Options(options...))
}

func TestDefaultActionIsBackAfterClose(t *testing.T) {
	t.Parallel()
	drivers := map[string]func(){
		"Run": func() { runBriefly() },
		"Close": func() {
			a := quiet()
			a.RegisterShutdownHook()
			must(errors.Join(a.Start(context.Background()), a.Close(context.Background())))
			a.RegisterShutdownHook() // which does nothing now
		},
	}
	for name, drive := range drivers {
		for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
			t.Run(name+" and "+sig.String(), func(t *testing.T) {
				t.Parallel()
				c := spawn(t, func() { drive(); say("closed"); hang() })
				c.signalAfter("closed", sig)
				c.exits(killedBy(sig))
			})
		}
		t.Run(name+" and a closed pipe", func(t *testing.T) {
			t.Parallel()
			spawn(t, func() { drive(); _ = prints(context.Background(), nil) }, closedPipe(t)).exits(killedBy(syscall.SIGPIPE))
		})
	}
}

func TestSignalsSetsTheList(t *testing.T) {
	t.Parallel()
	custom := plot{}.with(app.Signals(syscall.SIGUSR1))
	t.Run("one on the list closes", func(t *testing.T) {
		t.Parallel()
		c := spawn(t, custom.main)
		c.signalAfter("running", syscall.SIGUSR1)
		closedCleanly(c.exits(0))
	})
	for name, p := range map[string]plot{"another is left alone": custom, "an empty list leaves all alone": plot{}.with(app.Signals())} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := spawn(t, p.main)
			c.signalAfter("running", syscall.SIGTERM)
			c.exits(killedBy(syscall.SIGTERM)).neverSaid("ContextClosed")
		})
	}
	t.Run("SIGPIPE may be on it", func(t *testing.T) {
		t.Parallel()
		spawn(t, plot{}.with(app.Signals(syscall.SIGPIPE)).main, closedPipe(t)).exits(0).keptPromise()
	})
}

func TestHangupUnderFx(t *testing.T) {
	t.Parallel()
	t.Run("is only logged", func(t *testing.T) {
		t.Parallel()
		echo := zap.Hooks(func(entry zapcore.Entry) error { say("logged %s", entry.Message); return nil })
		c := spawn(t, plot{fx: true}.with(app.WithLogger(stderrLogger(zap.InfoLevel).WithOptions(echo))).main)
		c.signalAfter("running", syscall.SIGHUP)
		c.signalAfter("logged ignoring a signal", syscall.SIGTERM)
		o := c.exits(0)
		closedCleanly(o)
		o.closedBecause("signal: terminated")
		if line := o.logged("ignoring a signal"); line.Signal != "hangup" {
			t.Errorf("logged %+v", line)
		}
	})
	t.Run("still reaches the code that reloads on it", func(t *testing.T) {
		t.Parallel()
		c := spawn(t, func() {
			app.Main(app.Fx(fx.Invoke(func(lc fx.Lifecycle) {
				reload := make(chan os.Signal, 1)
				signal.Notify(reload, syscall.SIGHUP)
				go func() { <-reload; say("reloaded") }()
				lc.Append(fx.StartStopHook(func() { say("running") }, func() { say("stopped") }))
			})))
		})
		c.signalAfter("running", syscall.SIGHUP)
		c.signalAfter("reloaded", syscall.SIGTERM)
		o := c.exits(0)
		o.said("reloaded", "stopped")
		o.closedBecause("signal: terminated")
	})
	t.Run("closes if Signals says so", func(t *testing.T) {
		t.Parallel()
		c := spawn(t, plot{fx: true}.with(app.Signals(syscall.SIGHUP)).main)
		c.signalAfter("running", syscall.SIGHUP)
		closedCleanly(c.exits(0))
	})
}

func TestClaimedSignalGoesToItsHandlers(t *testing.T) {
	t.Parallel()
	claims := plot{}.with(
		app.ListenSignal(syscall.SIGHUP, func(b *B, _ context.Context) error { say("%s reloaded", b.name); return nil }),
		app.OnSignal(syscall.SIGHUP, func(context.Context) error { say("handled"); panic(plantedText) }),
		app.OnSignal(syscall.SIGUSR1, func(context.Context) error { say("wrong handler"); return nil }),
	)
	for name, prepare := range map[string]func(*exec.Cmd){"usually": func(*exec.Cmd) {}, "under nohup": ignoring("HUP")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := spawn(t, claims.main, prepare)
			c.signalAfter("running", syscall.SIGHUP)
			c.signalAfter("B reloaded", syscall.SIGTERM)
			o := c.exits(0)
			o.closedAll()
			o.said("handled", "B reloaded", "ContextClosed")
			o.neverSaid("wrong handler")
			testkit.ErrorContains(t, textError(o.logged("a signal handler failed").Error), "handle hangup", plantedText)
		})
	}
}

func TestClaimedSignalWaitsForTheStart(t *testing.T) {
	t.Parallel()
	c := spawn(t, plot{site: inStart, fault: waitsForParent}.with(
		app.OnSignal(syscall.SIGHUP, func(context.Context) error { say("handled"); return nil }),
	).main)
	c.signalAfter("struck", syscall.SIGHUP)
	c.proceed()
	c.signalAfter("handled", syscall.SIGTERM)
	o := c.exits(0)
	closedCleanly(o)
	o.said("ContextStarted", "handled")
}

func TestCloseEndsASignalHandlerBeforeAnyComponent(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		then  func(context.Context) error
		code  int
		check func(outcome)
	}{
		"that obeys": {context.Context.Err, 0, outcome.reportedClean},
		"that fails": {func(context.Context) error { return errPlanted }, 1, func(o outcome) { o.reported(plantedText, "handle hangup") }},
		"that hangs": {func(context.Context) error { hang(); return nil }, 1, func(o outcome) { o.reported("given up on", "handle hangup") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := spawn(t, plot{}.with(app.OnSignal(syscall.SIGHUP, func(ctx context.Context) error {
				say("handling")
				<-ctx.Done()
				say("cancelled")
				return test.then(ctx)
			})).main)
			c.signalAfter("running", syscall.SIGHUP)
			c.signalAfter("handling", syscall.SIGHUP)
			c.signal(syscall.SIGTERM)
			o := c.exits(test.code)
			o.closedAll()
			o.said("handling", "ContextClosed", "cancelled", "shutdown hook")
			test.check(o)
		})
	}
}
