//go:build unix

package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/ebb/ebb/internal/testkit"
)

// stage is when a site is reached.
type stage int

const (
	building stage = iota
	starting
	running
	closing
)

// place is a site, and the words by which a report must name it.
type place struct {
	site    site
	stage   stage
	named   []string
	fxHasIt bool
}

var places = []place{
	{inConstructor, building, []string{"build ", "faults.C"}, true},
	{inBlocking, building, []string{"build ", "faults.C"}, false},
	{inInvoke, building, []string{"invoke ", "firstInvoke"}, true},
	{inRefreshed, starting, []string{"deliver ContextRefreshed", "hear"}, false},
	{inStart, starting, []string{"start ", "faults.B"}, true},
	{inStarted, starting, []string{"deliver ContextStarted", "hear"}, false},
	{inRun, running, []string{"run ", "faults.B"}, false},
	{inTask, running, []string{"task ", "faultyTask"}, false},
	{inAsync, running, []string{"onPing"}, false},
	{inStopped, closing, []string{"deliver ContextStopped", "hear"}, false},
	{inFailed, closing, []string{"deliver ContextFailed", "hear"}, false},
	{inClosed, closing, []string{"deliver ContextClosed", "hear"}, false},
	{inShutdownHook, closing, []string{"shutdown hook farewell"}, false},
	{inStop, closing, []string{"stop ", "faults.B"}, true},
	{inDispose, closing, []string{"dispose ", "faults.B"}, true},
}

type kind string

const (
	anError   kind = "error"
	aPanic    kind = "panic"
	aGoexit   kind = "Goexit"
	aFatal    kind = "Fatal"
	aHang     kind = "hang"
	anOverrun kind = "overrun"
	aClose    kind = "Close"
	aShutdown kind = "Shutdown"
)

// kinds holds each fault, and the words by which a report must give its cause.
var kinds = map[kind]struct {
	fault fault
	cause string
	stack string
}{
	anError:   {fails, plantedText, ""},
	aPanic:    {panics, "panic: " + plantedText, "faults.panics("},
	aGoexit:   {goexits, "runtime.Goexit", ""},
	aFatal:    {logsFatal, "logged as fatal: " + plantedText, ""},
	aHang:     {hangs, "given up on", "faults.hang("},
	anOverrun: {overruns, "deadline exceeded", ""},
	aClose:    {callsClose, "", ""},
	aShutdown: {callsShutdown, plantedText, ""},
}

// cell is one combination.
type cell struct {
	place
	kind          kind
	signalled, fx bool
}

func TestEveryFaultInEveryStep(t *testing.T) {
	t.Parallel()
	for _, p := range places {
		for k := range kinds {
			for _, signalled := range []bool{false, true} {
				cell{place: p, kind: k, signalled: signalled}.run(t)
				// A logger in fx options is the user's own, so its Fatal is zap's.
				if p.fxHasIt && k != aFatal {
					cell{place: p, kind: k, signalled: signalled, fx: true}.run(t)
				}
			}
		}
	}
}

func (c cell) run(t *testing.T) {
	name := fmt.Sprintf("%s in %s", c.kind, c.site)
	if c.fx {
		name += " of fx"
	}
	if c.signalled {
		name += " after a signal"
	}
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		child := spawn(t, c.plot().main)
		if c.signalled {
			terminateAtSite(child)
		}
		o := child.exits(c.exitCode())
		o.keptPromise()
		c.checkProgress(o)
		c.checkLog(o)
	})
}

func (c cell) is(one ...kind) bool { return slices.Contains(one, c.kind) }

func (c cell) plot() plot {
	p := plot{site: c.site, fault: kinds[c.kind].fault, signalled: c.signalled, fx: c.fx}
	p.timesOut = c.stage <= starting && c.is(aHang, anOverrun) && !c.signalled

	// Only a world that has no reason to end by itself is asked to.
	switch {
	case c.site == inStopped:
		p.meanwhile = func(w *world) {
			say("Stop called")
			if err := w.app.Load().Stop(context.Background()); !w.closing() {
				w.app.Load().Shutdown(err)
			}
		}
	case c.stage == closing:
		p.meanwhile = func(w *world) { w.app.Load().Shutdown(nil) }
	case c.stage == running && !c.signalled && (c.is(aHang, anOverrun) || c.isOnlyLogged()):
		p.meanwhile = func(w *world) {
			<-w.struck
			w.app.Load().Shutdown(nil)
		}
	}
	return p
}

// isOnlyLogged is true where nobody waits for the step's result.
func (c cell) isOnlyLogged() bool { return c.site == inAsync && c.is(anError, aPanic, aGoexit) }

// isClean is true where the step asked for the close, or did as it was told.
func (c cell) isClean() bool {
	toldToEnd := c.site == inRun || c.site == inTask || c.stage <= starting && c.signalled
	return c.kind == aClose || c.kind == anOverrun && toldToEnd
}

func (c cell) exitCode() int {
	switch {
	case c.kind == aShutdown:
		return plantedExitCode
	case c.site != inFailed && (c.isClean() || c.isOnlyLogged()):
		return 0
	}
	return 1
}

// checkProgress checks that the world came as far as the site, and no further.
func (c cell) checkProgress(o outcome) {
	o.t.Helper()
	o.said("built A", "built B", "struck")
	o.said("built U")
	switch {
	case c.stage == building:
		o.neverSaid("invoked", "ContextRefreshed", "started U", "started A")
	case c.site == inRefreshed:
		o.neverSaid("started U", "started A")
	case c.site == inStart || c.site == inFailed:
		o.neverSaid("started C", "ContextStarted")
	case c.site != inRun: // which begins during the start
		o.said("started C")
	}
	if c.stage <= starting {
		o.neverSaid("task began")
	}
	if c.kind == aFatal {
		o.said("deferred call")
		o.neverSaid("Fatal returned")
	}
}

func (c cell) checkLog(o outcome) {
	o.t.Helper()
	k := kinds[c.kind]
	if c.signalled && c.stage != closing {
		o.closedBecause("signal: terminated")
	}
	switch {
	case c.isOnlyLogged():
		testkit.ErrorContains(o.t, textError(o.logged("a listener failed").Error), append(c.named, k.cause, k.stack)...)
		o.logged("closed")
	case c.isClean() && c.site == inFailed:
		o.reported(errOther.Error())
	case c.isClean():
		o.reportedClean()
	case c.kind == aShutdown:
		o.reported(k.cause)
	case c.plot().timesOut:
		o.reported(timedOut, append(c.named, k.stack)...)
	default:
		o.reported(k.cause, append(c.named, k.stack)...)
	}
}
