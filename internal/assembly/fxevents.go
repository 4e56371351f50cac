package assembly

import (
	"runtime"
	"strings"

	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/step"
)

// observer follows the functions inside fx options through fx's events, which
// are all that shows of them, and passes the events on to the user's logger.
// It is called only on the resolver.
type observer struct {
	*Assembly
	user     fxevent.Logger
	invoking step.Label
	live     bool // false while fx replays what happened before it had a logger
}

func (a *Assembly) observe(user fxevent.Logger) fxevent.Logger {
	a.FxLog.Connect(user)
	a.adoptLoggerHooks()
	return &observer{Assembly: a, user: user}
}

func (o *observer) LogEvent(event fxevent.Event) {
	if !o.follow(event) {
		o.user.LogEvent(event)
	}
}

// follow reports whether the event is about ebb's own plumbing.
func (o *observer) follow(event fxevent.Event) (plumbing bool) {
	switch e := event.(type) {
	case *fxevent.Provided:
		if plumbing = isPlumbing(e.StackTrace[0], e.ModuleName); !plumbing {
			o.noteProvider(e.ConstructorName, e.OutputTypeNames)
		}
	case *fxevent.Decorated:
		plumbing = isPlumbing(e.StackTrace[0], e.ModuleName)
	case *fxevent.LoggerInitialized:
		o.live = true
	case *fxevent.Invoking:
		if plumbing = isPlumbing(e.FunctionName, e.ModuleName); !plumbing {
			o.invoking = o.enter("invoke", FxFunc{Name: e.FunctionName, Module: e.ModuleName})
		}
	case *fxevent.Invoked:
		plumbing = isPlumbing(e.FunctionName, e.ModuleName)
		o.leaveFxFunc(FxFunc{Name: e.FunctionName, Module: e.ModuleName}, "invoke")
		o.invoking = step.Label{}
	case *fxevent.BeforeRun:
		if plumbing = isPlumbing(e.Name, e.ModuleName); !plumbing && o.live {
			o.enter("build", FxFunc{Name: e.Name, Module: e.ModuleName})
		}
	case *fxevent.Run:
		plumbing = isPlumbing(e.Name, e.ModuleName)
		o.leaveFxFunc(FxFunc{Name: e.Name, Module: e.ModuleName}, e.Kind)
		// fx announces an invoke before its dependencies, and not again when it
		// begins, so it has to be assumed to begin after each of them.
		if o.live && e.Err == nil && o.invoking.Action != "" && !unwinding() {
			o.exitIfAborted()
			o.resolver.Relabel(o.invoking)
		}
	}
	return plumbing
}

func (o *observer) enter(action string, fn FxFunc) step.Label {
	o.exitIfAborted()
	label := step.Label{Action: action, Subject: o.enterFxFunc(fn).String()}
	o.resolver.Relabel(label)
	return label
}

func isPlumbing(function, module string) bool {
	return module == fxbridge.ModuleName || strings.HasPrefix(function, fxbridge.ModuleName+"/internal/assembly.")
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
