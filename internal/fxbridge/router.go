package fxbridge

import (
	"slices"
	"strings"

	"go.uber.org/fx/fxevent"
)

// router is fx's logger while it builds. It passes each event to the logger of
// the module that it concerns, leaving out those about ebb's own functions. fx
// calls it on one goroutine.
type router struct {
	follow  func(fxevent.Event)
	outlets map[string]*outlet // by module name; of namesakes, the first's
}

// outlet leads to one of the user's loggers, and holds events until it is built.
type outlet struct {
	constructor string
	connected   func(fxevent.Logger) // may be nil
	open        bool
	logger      fxevent.Logger // nil if there is none
	held        []fxevent.Event
}

func (o *outlet) connect(logger fxevent.Logger) {
	o.open, o.logger = true, logger
	if o.connected != nil {
		o.connected(logger)
	}
	for _, event := range o.held {
		o.send(event)
	}
	o.held = nil
}

func (o *outlet) send(event fxevent.Event) {
	if !o.open {
		o.held = append(o.held, event)
	} else if o.logger != nil {
		o.logger.LogEvent(event)
	}
}

// LogEvent implements fxevent.Logger.
func (r *router) LogEvent(event fxevent.Event) {
	r.follow(event)

	var about ID
	switch e := event.(type) {
	case *fxevent.Provided:
		about, e.ModuleTrace = ID{e.StackTrace[0], e.ModuleName}, usersOnly(e.ModuleTrace)
	case *fxevent.Supplied:
		about, e.ModuleTrace = ID{e.StackTrace[0], e.ModuleName}, usersOnly(e.ModuleTrace)
	case *fxevent.Decorated:
		about, e.ModuleTrace = ID{e.StackTrace[0], e.ModuleName}, usersOnly(e.ModuleTrace)
	case *fxevent.Replaced:
		about, e.ModuleTrace = ID{e.StackTrace[0], e.ModuleName}, usersOnly(e.ModuleTrace)
	case *fxevent.BeforeRun:
		about = runOf(e.Kind, ID{e.Name, e.ModuleName})
	case *fxevent.Run:
		about = runOf(e.Kind, ID{e.Name, e.ModuleName})
	case *fxevent.Invoking:
		about = ID{e.FunctionName, e.ModuleName}
	case *fxevent.Invoked:
		about = ID{e.FunctionName, e.ModuleName}
	case *fxevent.LoggerInitialized: // the router itself
		return
	}
	// fx does not announce the run of a logger's constructor.
	if out := r.outlets[about.Module]; !about.Plumbing() && (out.open || about.Name != out.constructor) {
		out.send(event)
	}
}

// runOf credits ebb with the decorators that stand for app.Decorate, which have
// to be outside its module.
func runOf(kind string, id ID) ID {
	if kind == "decorate" && id == (ID{Name: stubName}) {
		id.Module = ModuleName
	}
	return id
}

// Plumbing reports whether the function is one of ebb's own.
func (id ID) Plumbing() bool { return id.Module == ModuleName || inEbb(id.Name) }

// stubName is the name of every function that reflection made.
const stubName = "reflect.makeFuncStub()"

// Short returns the function's name without its import path and annotations.
func (id ID) Short() string {
	if strings.HasPrefix(id.Name, "stub(") { // fx.Supply or fx.Replace
		return "an fx value"
	}
	name, _, _ := strings.Cut(id.Name, "()")
	name = name[strings.LastIndexAny(name, "/ ")+1:]
	if name = strings.TrimPrefix(name, "fx.Annotate(") + "()"; name == stubName {
		return "a generated function"
	}
	return name
}

// InFx reports whether the function is one of fx's own.
func (id ID) InFx() bool { return inFx(id.Name) }

func inEbb(function string) bool { return strings.HasPrefix(function, ModuleName+"/internal/") }

func usersOnly(trace []string) []string { return slices.DeleteFunc(trace, inEbb) }
