//go:build unix

package faults

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

// row is one of the faults on which other containers leak, hang or misorder.
type row struct {
	name string
	plot
	// ebbOnly is for what fx has no form of, or does differently on purpose.
	ebbOnly bool
	// byRun has the child go on after the close, which Main does not.
	byRun   bool
	prepare func(*testing.T) func(*exec.Cmd)
	direct  func(*child)
	code    int
	check   func(outcome)
}

func terminate(c *child) { c.signalAfter("running", syscall.SIGTERM) }

func terminateAtSite(c *child) { c.signalAfter("struck", syscall.SIGTERM) }

func unbuilt(cause string, parts ...string) func(outcome) {
	return func(o outcome) {
		o.said("dispose B", "dispose A")
		o.said("dispose U")
		o.neverSaid("built C", "invoked", "started A")
		o.reported(cause, append(parts, "build ", "faults.C")...)
	}
}

func rolledBack(o outcome) {
	o.said("dispose C", "dispose B", "stop A", "dispose A")
	o.said("stop U", "dispose U")
	o.neverSaid("stop B", "started C")
}

func unstarted(cause string, parts ...string) func(outcome) {
	return func(o outcome) {
		rolledBack(o)
		o.reported(cause, append(parts, "start ", "faults.B")...)
	}
}

func closedDespite(cause string, parts ...string) func(outcome) {
	return func(o outcome) {
		o.closedAll()
		o.reported(cause, append(parts, "faults.B")...)
	}
}

func closedCleanly(o outcome) {
	o.closedAll()
	o.reportedClean()
}

const timedOut = "the start timeout of 2s has passed"

var rows = []row{
	{name: "a constructor returns an error", plot: plot{site: inConstructor, fault: fails}, code: 1, check: unbuilt(plantedText)},
	{
		name: "a constructor panics", plot: plot{site: inConstructor, fault: panics},
		code: 1, check: unbuilt("panic: "+plantedText, "faults.panics(", "world_test.go"),
	},
	{
		name: "a constructor hangs", plot: plot{site: inConstructor, fault: hangs, timesOut: true},
		code: 1, check: unbuilt(timedOut, "faults.hang("),
	},
	{name: "start returns an error", plot: plot{site: inStart, fault: fails}, code: 1, check: unstarted(plantedText)},
	{name: "start panics", plot: plot{site: inStart, fault: panics}, code: 1, check: unstarted("panic: "+plantedText, "faults.panics(")},
	{name: "start times out", plot: plot{site: inStart, fault: overruns, timesOut: true}, code: 1, check: unstarted(timedOut)},
	{
		name: "stop returns an error", plot: plot{site: inStop, fault: fails}, direct: terminate,
		code: 1, check: closedDespite(plantedText, "stop "),
	},
	{
		name: "stop panics", plot: plot{site: inStop, fault: panics}, direct: terminate,
		code: 1, check: closedDespite("panic: "+plantedText, "stop ", "faults.panics("),
	},
	{
		name: "stop hangs", plot: plot{site: inStop, fault: hangs}, direct: terminate,
		code: 1, check: closedDespite("given up on", "stop ", "faults.hang("),
	},
	{
		name: "stop uses its whole deadline", plot: plot{site: inStop, fault: overruns}, direct: terminate,
		code: 1, check: closedDespite("deadline exceeded", "stop "),
	},
	{
		name: "SIGTERM during a constructor", plot: plot{site: inConstructor, fault: hangs, signalled: true}, direct: terminateAtSite,
		code: 1, check: unbuilt("given up on", "faults.hang("),
	},
	{
		name: "SIGTERM during a start hook", plot: plot{site: inStart, fault: overruns, signalled: true}, direct: terminateAtSite,
		check: func(o outcome) {
			rolledBack(o)
			o.reportedClean()
		},
	},
	{name: "SIGHUP", ebbOnly: true, direct: func(c *child) { c.signalAfter("running", syscall.SIGHUP) }, check: closedCleanly},
	{
		name: "two concurrent closes", byRun: true, plot: plot{site: inStop, fault: fails, meanwhile: closeTwice},
		code: 1, check: func(o outcome) {
			closedDespite(plantedText)(o)
			for _, returned := range []string{"first Close returned the fault", "second Close returned the fault"} {
				o.said("dispose A", returned)
				o.said("dispose U", returned)
			}
		},
	},
	{
		name: "close is called from a start hook", plot: plot{site: inStart, fault: callsClose},
		check: func(o outcome) {
			o.said("dispose C", "stop B", "dispose B", "stop A", "dispose A")
			o.neverSaid("started C")
			o.reportedClean()
		},
	},
	{
		name: "close is called while Run waits", byRun: true,
		plot: plot{meanwhile: func(w *world) { _ = w.app.Load().Close(context.Background()) }},
		check: func(o outcome) {
			closedCleanly(o)
			o.said("dispose A", "Run returned")
		},
	},
	{
		name: "a plain io.Closer", ebbOnly: true, direct: terminate,
		plot: plot{extra: []app.Option{app.Provide(func(*A) closer { return "plain" })}},
		check: func(o outcome) {
			closedCleanly(o)
			o.said("close plain", "stop A")
		},
	},
	{
		name: "a run loop returns an error", ebbOnly: true, plot: plot{site: inRun, fault: once(fails)},
		code: 1, check: closedDespite(plantedText, "run "),
	},
	{
		name: "a run loop panics", ebbOnly: true, plot: plot{site: inRun, fault: once(panics)},
		code: 1, check: closedDespite("panic: "+plantedText, "run ", "faults.panics("),
	},
	{
		name: "a hook is added during and after the start",
		plot: plot{
			site:      inStart,
			fault:     func(_ context.Context, w *world) error { w.addHook("during"); return nil },
			meanwhile: func(w *world) { w.addHook("after"); say("added") },
		},
		direct: func(c *child) {
			c.await("start after")
			c.signalAfter("added", syscall.SIGTERM)
		},
		check: func(o outcome) {
			closedCleanly(o)
			o.said("started B", "start during", "running", "start after", "stop after", "stop during", "stop B")
		},
	},
	{
		name: "stdout and stderr are a closed pipe", plot: plot{site: inStop, fault: prints}, prepare: closedPipe, direct: terminate,
		check: func(o outcome) {
			o.closedAll()
			o.said("both writes failed")
		},
	},
	{
		name: "the logger's Fatal", ebbOnly: true,
		plot: plot{meanwhile: func(w *world) { _ = logsFatal(context.Background(), w) }},
		code: 1, check: func(o outcome) {
			o.closedAll()
			o.neverSaid("Fatal returned")
			o.reported("logged as fatal: " + plantedText)
		},
	},
}

func TestFaultsThatOtherContainersDoNotSurvive(t *testing.T) {
	t.Parallel()
	for _, r := range rows {
		t.Run(r.name, r.run)
		if r.fx = true; !r.ebbOnly {
			t.Run(r.name+" in fx", r.run)
		}
	}
}

func (r row) run(t *testing.T) {
	t.Parallel()
	main, prepare := r.main, func(*exec.Cmd) {}
	if r.byRun {
		main = r.mainByRun
	}
	if r.prepare != nil {
		prepare = r.prepare(t)
	}
	c := spawn(t, main, prepare)
	if r.direct != nil {
		r.direct(c)
	}
	o := c.exits(r.code)
	o.keptPromise()
	r.check(o)
}

// once holds a fault back until the world is running.
func once(f fault) fault {
	return func(ctx context.Context, w *world) error {
		until(func() bool { return w.app.Load().State() == app.StateRunning })
		return f(ctx, w)
	}
}

func closeTwice(w *world) {
	var both sync.WaitGroup
	both.Add(2)
	for _, which := range []string{"first", "second"} {
		w.helpers.Go(func() {
			both.Done()
			both.Wait()
			if errors.Is(w.app.Load().Close(context.Background()), errPlanted) {
				say("%s Close returned the fault", which)
			}
		})
	}
}

type closer string

func (c closer) Close() error {
	say("close %s", c)
	return nil
}

func (w *world) addHook(name string) {
	w.lifecycle.Append(fx.StartStopHook(
		func() { say("start %s", name) },
		func(ctx context.Context) { sayStep(ctx, "stop "+name) },
	))
}

func prints(context.Context, *world) error {
	_, out := os.Stdout.WriteString("goodbye\n")
	_, err := os.Stderr.WriteString("goodbye\n")
	if errors.Is(out, syscall.EPIPE) && errors.Is(err, syscall.EPIPE) {
		say("both writes failed")
	}
	return nil
}

func closedPipe(t *testing.T) func(*exec.Cmd) {
	return func(cmd *exec.Cmd) {
		r, w := pipe(t)
		testkit.NoError(t, r.Close())
		cmd.Stdout, cmd.Stderr = w, w
	}
}
