//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// byHand starts an application with a shutdown hook registered.
func byHand(options ...app.Option) *app.App {
	a := app.New(options...)
	a.RegisterShutdownHook()
	a.RegisterShutdownHook()
	must(a.Start(context.Background()))
	return a
}

func TestShutdownHookExitsWhenMainBlocksForever(t *testing.T) {
	t.Parallel()
	c := spawn(t, func() {
		a := byHand(plot{}.world().options())
		// Each hook ends only when the other has begun.
		var begun sync.WaitGroup
		for _, name := range []string{"left", "right"} {
			begun.Add(1)
			_, err := a.AddShutdownHook(name, func(ctx context.Context) error {
				begun.Done()
				begun.Wait()
				time.Sleep(50 * time.Millisecond) // time for a component to close too soon
				sayStep(ctx, name+" finished")
				return nil
			})
			must(err)
		}
		say("hooked")
		select {}
	})
	c.signalAfter("hooked", syscall.SIGTERM)
	o := c.exits(0)
	closedCleanly(o)
	for _, hook := range []string{"left finished", "right finished"} {
		o.said("ContextClosed", hook, "stop C")
		o.said(hook, "stop U")
	}
}

func TestShutdownHookExitsWithTheCodeOfTheFailure(t *testing.T) {
	t.Parallel()
	coded := plot{site: inStop, fault: func(context.Context, *world) error { return codedError{errPlanted} }}
	c := spawn(t, func() { byHand(coded.world().options()); select {} })
	terminate(c)
	closedDespite(plantedText)(c.exits(plantedExitCode))
}

func TestShutdownHookExitsDuringTheStart(t *testing.T) {
	t.Parallel()
	c := spawn(t, func() { byHand(plot{site: inStart, fault: overruns, signalled: true}.world().options()) })
	terminateAtSite(c)
	rolledBack(c.exits(0))
}

func TestShutdownHookTakesItsOwnSignals(t *testing.T) {
	t.Parallel()
	c := spawn(t, func() {
		a := app.New(plot{}.world().options())
		a.RegisterShutdownHook(syscall.SIGUSR2)
		must(a.Start(context.Background()))
		select {}
	})
	c.signalAfter("running", syscall.SIGUSR2)
	closedCleanly(c.exits(0))
}

func TestShutdownHookLeavesTheExitToACallerInWait(t *testing.T) {
	t.Parallel()
	c := spawn(t, func() {
		a := byHand(plot{}.world().options())
		go func() { awaitWaiter(); say("waiting") }()
		say("Wait returned %v", a.Wait())
		os.Exit(3)
	})
	c.signalAfter("waiting", syscall.SIGTERM)
	c.exits(3).said("dispose A", "Wait returned <nil>")
}

// awaitWaiter returns once a goroutine is blocked in App.Wait.
func awaitWaiter() {
	buf := make([]byte, 1<<20)
	until(func() bool {
		stacks := strings.Split(string(buf[:runtime.Stack(buf, true)]), "\n\n")
		return slices.ContainsFunc(stacks, func(s string) bool {
			return strings.Contains(s, "[chan receive") && strings.Contains(s, "(*App).Wait(")
		})
	})
}

// named returns an application of one component, which takes a while to close.
func named(name string, closeTakes time.Duration, failure error) app.Option {
	return app.Provide(func() (string, func() error) {
		return name, func() error {
			time.Sleep(closeTakes)
			say("closed %s", name)
			return failure
		}
	})
}

func TestTwoApplicationsBothCloseBeforeTheExit(t *testing.T) {
	t.Parallel()
	const slow = 300 * time.Millisecond
	announce := app.Task(func(ctx context.Context) { say("running"); <-ctx.Done() })
	for name, test := range map[string]struct {
		main func()
		code int
	}{
		"both by hand": {main: func() {
			byHand(named("slow", slow, nil))
			byHand(named("quick", 0, nil), announce)
			select {}
		}},
		"the quick one in Main": {main: func() {
			byHand(named("slow", slow, nil))
			app.Main(named("quick", 0, nil), announce)
		}},
		"the quick one in Run": {code: 3, main: func() {
			byHand(named("slow", slow, nil))
			must(app.New(named("quick", 0, nil), announce).Run(context.Background()))
			os.Exit(3)
		}},
		"the slow one in Run": {code: 3, main: func() {
			byHand(named("quick", 0, nil))
			must(app.New(named("slow", slow, nil), announce).Run(context.Background()))
			os.Exit(3)
		}},
		"the slow one fails": {code: plantedExitCode, main: func() {
			byHand(named("slow", slow, codedError{errPlanted}))
			app.Main(named("quick", 0, nil), announce)
		}},
		"the slow one is deaf to the signal": {main: func() {
			byHand(named("slow", slow, nil), app.Signals(syscall.SIGUSR1))
			app.Main(named("quick", 0, nil), announce)
		}},
		"one runs in a task of the other": {main: func() {
			app.Main(named("quick", 0, nil), app.Task(func(ctx context.Context) error {
				return app.New(named("slow", slow, nil), announce).Run(ctx)
			}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := spawn(t, test.main)
			terminate(c)
			o := c.exits(test.code)
			o.said("closed quick")
			o.said("closed slow")
		})
	}
}

func TestFatalInOneApplicationEndsTheOther(t *testing.T) {
	t.Parallel()
	// The one that logs is slow to close, and handles no signals.
	fatal := func() {
		logged := make(chan struct{})
		a := app.New(named("slow", 300*time.Millisecond, nil), app.Task(func(log *zap.Logger) {
			defer close(logged)
			log.Fatal(plantedText)
		}))
		must(a.Start(context.Background()))
		<-logged
	}
	quick := named("quick", 0, nil)
	for name, main := range map[string]func(){
		"that would go on": func() {
			app.Main(quick, app.Task(func(ctx context.Context) { fatal(); <-ctx.Done() }))
		},
		"whose Main would exit first":  func() { app.Main(quick, app.Task(fatal)) },
		"whose Run would return first": func() { runBriefly(quick, app.Task(fatal)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := spawn(t, main).exits(1)
			o.said("closed slow")
			o.said("closed quick")
		})
	}
}

func TestFatalNeverReturns(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]func(*app.App){
		"on the main goroutine": func(*app.App) {},
		"after the close":       func(a *app.App) { must(a.Close(context.Background())) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := spawn(t, func() {
				var log *zap.Logger
				a := quiet(named("it", 0, nil), app.Populate(&log))
				defer func() { say("Close returned %v", a.Close(context.Background())) }()
				must(a.Start(context.Background()))
				before(a)
				log.Log(zap.FatalLevel, plantedText)
				say("Fatal returned")
			}).exits(1)
			if !slices.Equal(o.journal, []string{"closed it"}) || strings.Count(o.stderr, plantedText) != 1 {
				t.Error("want only the close in the journal, and the message once on stderr")
			}
		})
	}
}

type exitsWith int

func (e exitsWith) Error() string { return fmt.Sprint("status ", int(e)) }
func (e exitsWith) ExitCode() int { return int(e) }

func TestExitCodeOfMain(t *testing.T) {
	t.Parallel()
	task := func(err error) app.Option { return app.Task(func() error { return err }) }
	for name, test := range map[string]struct {
		option app.Option
		code   int
	}{
		"tasks that succeed":        {task(nil), 0},
		"an error":                  {task(errPlanted), 1},
		"a wrapped error's code":    {task(fmt.Errorf("wrapped: %w", exitsWith(42))), 42},
		"a joined error's code":     {task(errors.Join(errPlanted, exitsWith(42))), 42},
		"a code of 0":               {task(exitsWith(0)), 0},
		"a code of 0 and a failure": {app.Options(task(exitsWith(0)), named("it", 0, errPlanted)), 1},
		"a code that wraps to 0":    {task(exitsWith(256)), 1},
		"a wiring mistake":          {app.Invoke(func(*A) {}), 1},
		"fx.ExitCode":               {app.Fx(fx.Invoke(func(s fx.Shutdowner) error { return s.Shutdown(fx.ExitCode(9)) })), 9},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spawn(t, func() { app.Main(test.option); say("Main returned") }).exits(test.code).neverSaid("Main returned")
		})
	}
}

func TestEndOfRunsContextCloses(t *testing.T) {
	t.Parallel()
	o := spawn(t, func() {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		must(app.New(plot{meanwhile: func(*world) { cancel() }}.world().options()).Run(ctx))
	}).exits(0)
	closedCleanly(o)
}
