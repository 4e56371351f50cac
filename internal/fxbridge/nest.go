package fxbridge

import (
	"fmt"
	"reflect"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
)

// StandIns is what takes the place of fx's own parts.
type StandIns struct {
	Lifecycle  fx.Lifecycle
	Shutdowner fx.Shutdowner
	// Follow hears each of fx's events as it happens, before any logger does.
	Follow func(fxevent.Event)
	// Log is connected to the root's logger, if the options have one.
	Log *Log
}

// Nest returns what fx is given to run options. They move into a module with
// no name, and the root above it holds the stand-ins, so the options may
// decorate or replace those as they could fx's own.
//
// fx holds its events back while it builds a logger, and gives a module's only
// to that module's logger. So the root's is the only one that fx gets, and each
// of the user's becomes a private provider, which a router passes events to.
func Nest(options []fx.Option, with StandIns) []fx.Option {
	n := &nest{router: router{follow: with.Follow, outlets: map[string]*outlet{}}}
	top := &outlet{connected: with.Log.connect}
	inner := n.module("", options, top)
	if top.constructor == "" {
		// The router is not for injection.
		inner = append(inner, fx.Provide(func() fxevent.Logger { return fxevent.NopLogger }, fx.Private))
		top.connect(n.console)
	}
	return append(n.root,
		quiet,
		fx.WithLogger(func() fxevent.Logger { return &n.router }),
		fx.Decorate(
			func(fx.Lifecycle) fx.Lifecycle { return with.Lifecycle },
			func(fx.Shutdowner) fx.Shutdowner { return with.Shutdowner },
		),
		fx.Module("", inner...),
	)
}

type nest struct {
	router  router
	root    []fx.Option    // the options that are legal only there
	console fxevent.Logger // from fx.Logger
}

// module rewrites the options of one module, whose events go to out unless it
// has a logger.
func (n *nest) module(name string, options []fx.Option, out *outlet) (rewritten []fx.Option) {
	var logger fx.Option // of several, the last wins
	for option := range flatten(options) {
		if reflect.TypeOf(option) == withLoggerType {
			logger = option
		}
	}
	if logger != nil {
		if len(n.router.outlets) > 0 { // the root's is made already
			out = &outlet{}
		}
		rewritten = buildLogger(open(logger).constructor(), out)
	}
	if n.router.outlets[name] == nil {
		n.router.outlets[name] = out
	}

	for option := range flatten(options) {
		switch t := reflect.TypeOf(option); {
		case holdsFunctions(t):
			rewritten = append(rewritten, option)
		case t == moduleType:
			module := open(option)
			*module.options() = n.module(module.name(), *module.options(), out)
			rewritten = append(rewritten, module.option())
		case t == errorHookType:
			n.root = append(n.root, fx.ErrorHook(errorHooks(elements[fx.ErrorHandler](option))))
		case t == printerType:
			n.console = &fxevent.ConsoleLogger{W: printerWriter{open(option).printer()}}
		case t != withLoggerType:
			n.root = append(n.root, option)
		}
	}
	return rewritten
}

// connected is given by the function that connects a logger to its outlet.
type connected struct{}

// buildLogger has the logger built when fx would have built it, before any
// invoke, by making an empty module's logger depend on it. It does so through a
// decorator, which none of the user's can hide and in which dig sees no cycle.
func buildLogger(constructor any, out *outlet) []fx.Option {
	out.constructor = funcName(constructor)
	connect := func(logger fxevent.Logger) connected {
		out.connect(logger)
		out.send(&fxevent.LoggerInitialized{ConstructorName: out.constructor})
		return connected{}
	}
	return []fx.Option{
		fx.Provide(constructor, connect, fx.Private),
		fx.Module(ModuleName, fx.NopLogger, fx.Decorate(func(connected) fxevent.Logger { return fxevent.NopLogger })),
	}
}

// errorHooks shows handlers an error without the plumbing.
type errorHooks []fx.ErrorHandler

func (handlers errorHooks) HandleError(err error) {
	for _, handler := range handlers {
		handler.HandleError(&rewordedError{text: withoutPlumbing(fmt.Sprint(err)), cause: err})
	}
}

type printerWriter struct{ fx.Printer }

func (w printerWriter) Write(line []byte) (int, error) {
	w.Printf("%s", line)
	return len(line), nil
}
