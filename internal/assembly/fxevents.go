package assembly

import (
	"fmt"
	"runtime"
	"time"

	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
)

// FxFunc is a function inside the fx options, as fx's events name it.
type FxFunc struct {
	fxbridge.ID
	fxbridge.Namesake
	Site signature.Origin // where it appended a hook
}

func (f FxFunc) String() string {
	text := f.Short()
	if f.Gives != "" {
		text = f.Gives + " from " + text
	}
	if f.Module != "" {
		text += fmt.Sprintf(" (module %q)", f.Module)
	}
	return text
}

// fxProgress is how far fx has come with the functions inside its options.
type fxProgress struct {
	lifecycle fxbridge.Lifecycle

	// Used only on the resolver.
	forecast map[fxbridge.ID][]fxbridge.Namesake // those still to run
	invoking fxRun

	// Guarded by the assembly's mu.
	running   fxRun // zero while that is one of ebb's
	lastHooks *Component
	edges     *fxEdges // nil unless components of both kinds are present
}

// fxRun is the run of one function.
type fxRun struct {
	FxFunc
	label step.Label
	began time.Time
}

// followFx hears fx's events, which are all that shows of the functions inside
// its options. It runs on the resolver.
func (a *Assembly) followFx(event fxevent.Event) {
	switch e := event.(type) {
	case *fxevent.Provided:
		a.exitIfRefused(e.Err)
	case *fxevent.Supplied:
		a.exitIfRefused(e.Err)
	case *fxevent.Decorated:
		a.exitIfRefused(e.Err)
	case *fxevent.Replaced:
		a.exitIfRefused(e.Err)
	case *fxevent.LoggerInitialized:
		if e.Err != nil { // fx would go on to build the other modules' loggers
			a.resolver.Exit(a.explain(e.Err))
		}

	case *fxevent.Invoking:
		a.fx.invoking = a.fxRunOf("invoke", fxbridge.ID{Name: e.FunctionName, Module: e.ModuleName})
		a.enterFx(a.fx.invoking)
	case *fxevent.Invoked:
		a.fx.invoking = fxRun{}
		a.leaveFx(nil) // its error may be that of a dependency
	case *fxevent.BeforeRun:
		a.enterFx(a.fxRunOf("build", fxbridge.ID{Name: e.Name, Module: e.ModuleName}))
	case *fxevent.Run:
		a.leaveFx(e.Err)
		// fx announces an invoke before its dependencies, and not again when it
		// begins, so it has to be assumed to begin after each of them.
		if e.Err == nil && a.fx.invoking.Name != "" && !unwinding() {
			a.enterFx(a.fx.invoking)
		}
	}
}

// exitIfRefused keeps fx from building loggers for an application whose options
// it has refused.
func (a *Assembly) exitIfRefused(err error) {
	if err != nil {
		a.resolver.Exit(refused{wiring.Mistakes{fxbridge.Reword(err)}})
	}
}

// fxRunOf returns zero for ebb's functions, which label themselves, and fx's.
func (a *Assembly) fxRunOf(action string, id fxbridge.ID) fxRun {
	if id.Plumbing() || id.InFx() {
		return fxRun{}
	}
	fn := FxFunc{ID: id}
	if next := a.fx.forecast[id]; len(next) > 0 {
		fn.Namesake, a.fx.forecast[id] = next[0], next[1:]
	}
	return fxRun{FxFunc: fn, label: step.Label{Action: action, Subject: fn.String()}}
}

func (a *Assembly) enterFx(run fxRun) {
	if run.Name != "" {
		a.exitIfAborted()
		a.resolver.Relabel(run.label)
		run.began = time.Now()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fx.running = run
}

// enterOwnFunction runs on the resolver before each of ebb's functions, which
// fx's events do not always tell from the user's.
func (a *Assembly) enterOwnFunction() {
	if len(a.Fx) > 0 {
		a.enterFx(fxRun{})
	}
}

func (a *Assembly) leaveFx(err error) {
	a.mu.Lock()
	run := a.fx.running
	a.fx.running = fxRun{}
	a.mu.Unlock()
	if batch := a.fx.lifecycle.Take(nil); len(batch) > 0 || run.Name != "" {
		a.addFx(run, batch, err)
	}
}

// unwinding reports whether the current event is sent on the way out of a
// panic or a runtime.Goexit, which dig's callback does not mention.
func unwinding() bool {
	var callers [6]uintptr
	for _, pc := range callers[:runtime.Callers(4, callers[:])] {
		if name := runtime.FuncForPC(pc - 1).Name(); name == "runtime.gopanic" || name == "runtime.Goexit" {
			return true
		}
	}
	return false
}
