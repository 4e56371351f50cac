package app

import (
	"slices"

	"go.uber.org/fx"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
)

// register returns an option that adds one entry like the given one for each
// target.
func register(like wiring.Entry, targets []any) Option {
	like.Site, like.Via = like.Site.Outside()
	// fx.Private is accepted so that fx.Provide can be replaced word for word.
	private := func(target any) bool { return target == any(fx.Private) }
	if (like.Option == "app.Provide" || like.Kind == wiring.Supply) && slices.ContainsFunc(targets, private) {
		like.Private, targets = true, slices.DeleteFunc(slices.Clone(targets), private)
	}
	return option{func(s *settings) {
		for _, target := range targets {
			switch target := target.(type) {
			case Option:
				if like.Override {
					s.override(target)
				} else {
					s.mistake(like.Option, like.Site, "got an app.Option; put it beside %s, not inside", like.Option)
				}
			case fx.Option:
				s.mistake(like.Option, like.Site, "got an fx.Option; pass it to app.Fx")
			case fx.Annotation:
				s.mistake(like.Option, like.Site, "got an fx.Annotation; wrap it and what it annotates in fx.Annotate")
			case ComponentOption:
				s.mistake(like.Option, like.Site, "got an app.ComponentOption; use app.Component(constructor, options...)")
			default:
				if private(target) {
					s.mistake(like.Option, like.Site, "got fx.Private, which only app.Provide and app.Supply take")
					continue
				}
				e := like
				e.Target, e.Module = target, s.module
				e.Override = like.Override || s.overriding && (e.Kind == wiring.Constructor || e.Kind == wiring.Supply)
				s.entries = append(s.entries, &e)
			}
		}
	}}
}

func (s *settings) override(opt Option) {
	was := s.overriding
	s.overriding = true
	opt.apply(s)
	s.overriding = was
}

// Provide registers constructors, which may be fx.Annotate values. Each runs
// once, at the first start, after the constructors of its parameters. It
// returns one or more values, then optionally a cleanup, then optionally an
// error, which fails the start. See the package comment for how values are
// started and closed.
func Provide(constructors ...any) Option {
	return register(wiring.Entry{Kind: wiring.Constructor, Option: "app.Provide", Site: signature.Caller()}, constructors)
}

// Component registers one constructor, as [Provide] does, with options.
func Component(constructor any, opts ...ComponentOption) Option {
	e := wiring.Entry{Kind: wiring.Constructor, Option: "app.Component", Site: signature.Caller()}
	var mistakes []Option
	for _, opt := range opts {
		if err := opt.applyTo(&e.Settings); err != nil {
			mistakes = append(mistakes, option{func(s *settings) { s.mistake(e.Option, e.Site, "%v", err) }})
		}
	}
	if mistakes != nil {
		return Options(append(mistakes, register(e, []any{constructor}))...)
	}
	return register(e, []any{constructor})
}

// Supply registers values that already exist, each under its dynamic type.
// ebb neither starts nor closes them.
func Supply(values ...any) Option {
	return register(wiring.Entry{Kind: wiring.Supply, Option: "app.Supply", Site: signature.Caller()}, values)
}

// Override replaces the constructors that provide the same types, which then
// never run. It is meant for tests. The replacement takes over the options of
// what it replaces wherever they fit its type, except [Named], [DependsOn] and
// [Unmanaged]; [Supervised] fits a type with a Run method, or the original's
// own. An argument may also be a [Component] or [Supply] option; with
// [As], it is the interface that is replaced. Replacing nothing, or a provider
// inside [Fx], is a wiring mistake; of two overrides of one type, the later
// wins.
func Override(constructors ...any) Option {
	return register(wiring.Entry{Kind: wiring.Constructor, Option: "app.Override", Site: signature.Caller(), Override: true}, constructors)
}

// Decorate registers functions that take a value and return a replacement of
// the same type, which the rest of the module and its submodules then get. A
// wrapper is started and closed by its own methods, and the original is still
// closed, after it. A module may decorate a type once.
func Decorate(fns ...any) Option {
	return register(wiring.Entry{Kind: wiring.Decorator, Option: "app.Decorate", Site: signature.Caller()}, fns)
}

// Invoke registers functions that are called with injected arguments, one at
// a time in order of registration, after everything is built and before
// anything starts. An error fails the start. Other results are ignored, and
// are not closed; a cleanup among them is a wiring mistake.
func Invoke(fns ...any) Option {
	return register(wiring.Entry{Kind: wiring.Invoke, Option: "app.Invoke", Site: signature.Caller()}, fns)
}

// Populate stores a component through each pointer, at the point where an
// [Invoke] in its place would run.
func Populate(ptrs ...any) Option {
	return register(wiring.Entry{Kind: wiring.Populate, Option: "app.Populate", Site: signature.Caller()}, ptrs)
}

// Task registers a function that is called with injected arguments after the
// first start, concurrently with other tasks. It may return an error. When all
// tasks have returned, or one fails, the application closes. A close cancels
// the context that a task may take first, and awaits the task before any
// component closes.
func Task(fn any) Option {
	return register(wiring.Entry{Kind: wiring.Task, Option: "app.Task", Site: signature.Caller()}, []any{fn})
}
