package app

import (
	"fmt"
	"os"
	"slices"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/internal/wiring"
)

// Option is a part of an application. An Option holds no state, so one value
// may be used in any number of applications. A mistake in one is reported when
// the wiring is checked.
type Option interface{ apply(*settings) }

// option is a struct so that it cannot be mistaken for a constructor.
type option struct{ do func(*settings) }

func (o option) apply(s *settings) { o.do(s) }

// settings is what the options of one application say.
type settings struct {
	entries      []*wiring.Entry
	mistakes     []error
	fx           []fx.Option
	logger       *zap.Logger
	startTimeout time.Duration
	closeTimeout time.Duration
	signals      []os.Signal // nil for the default
	claimed      []os.Signal
	handlers     []signalHandler

	// While options are being applied.
	module     *wiring.Module
	included   map[*module]bool
	overriding bool
}

func (s *settings) apply(opts []Option) {
	for i, opt := range opts {
		switch {
		case opt != nil:
			opt.apply(s)
		case s.module != nil:
			s.mistakes = append(s.mistakes, fmt.Errorf("option %d in module %q is nil", i+1, s.module.Path()))
		default:
			s.mistakes = append(s.mistakes, fmt.Errorf("option %d is nil", i+1))
		}
	}
}

func (s *settings) mistake(option string, site signature.Origin, format string, args ...any) {
	where := wiring.Entry{Option: option, Site: site, Module: s.module}
	s.mistakes = append(s.mistakes, fmt.Errorf("%s: %s", &where, fmt.Sprintf(format, args...)))
}

// Options bundles several options into one, with no name.
func Options(opts ...Option) Option { return option{func(s *settings) { s.apply(opts) }} }

// Module names a set of options. The name appears in logs and errors, and
// bounds the reach of [Private] and [Decorate]. Modules may nest. One module
// value counts once, where it is first included, however many others include it.
func Module(name string, opts ...Option) Option {
	return &module{name: name, opts: opts, site: signature.Caller()}
}

type module struct {
	name string
	opts []Option
	site signature.Origin
}

func (m *module) apply(s *settings) {
	if s.included[m] {
		return
	}
	if s.included == nil {
		s.included = map[*module]bool{}
	}
	s.included[m] = true
	if m.name == "" {
		s.mistake("app.Module", m.site, "the name is empty; use app.Options for a set with no name")
	}
	s.module = &wiring.Module{Name: m.name, Parent: s.module}
	s.apply(m.opts)
	s.module = s.module.Parent
}

// Fx includes fx options unchanged, so that app.Main(app.Fx(opts...)) runs
// what fx.New(opts...).Run() ran. Their hooks keep fx's order, one at a time,
// and their values are closed only by those hooks. Components of both kinds may
// depend on each other. Wherever Fx is written, its options go to fx's root,
// outside any [Module].
func Fx(opts ...fx.Option) Option {
	site := signature.Caller()
	return option{func(s *settings) {
		if slices.Contains(opts, nil) {
			s.mistake("app.Fx", site, "an option is nil")
			return
		}
		s.fx = append(s.fx, opts...)
	}}
}

// Error makes the application fail with errs, beside any other wiring mistakes
// and before any constructor runs. Nil errors are ignored.
func Error(errs ...error) Option {
	return option{func(s *settings) {
		for _, err := range errs {
			if err != nil && s.module != nil {
				err = fmt.Errorf("module %q: %w", s.module.Path(), err)
			}
			if err != nil {
				s.mistakes = append(s.mistakes, err)
			}
		}
	}}
}

// WithLogger sets the logger for ebb's lines and for components. Each step is
// logged at debug level, and the logger is synced last. The default writes to
// standard error at info level: text on a terminal, and otherwise JSON.
func WithLogger(logger *zap.Logger) Option {
	site := signature.Caller()
	return option{func(s *settings) {
		if logger == nil {
			s.mistake("app.WithLogger", site, "the logger is nil; for silence, pass zap.NewNop()")
			return
		}
		s.logger = logger
	}}
}

// StartTimeout limits building and starting together. The default is one
// minute; with [Fx], that minute is for starting alone. When it passes, the
// steps in progress are named and all that was built is closed.
func StartTimeout(d time.Duration) Option {
	return timeout("app.StartTimeout", signature.Caller(), d, func(s *settings) *time.Duration { return &s.startTimeout })
}

// CloseTimeout is the budget for a whole close, counted from the request. The
// default is 25 seconds. A step that others wait for may use at most 80% of
// what remains; it is then named with its stack, and the rest still close.
func CloseTimeout(d time.Duration) Option {
	site := signature.Caller()
	if hint := unitHint(d); hint != "" { // nothing would show it until every closer was cut short
		return option{func(s *settings) { s.mistake("app.CloseTimeout", site, "%v%s is too short", d, hint) }}
	}
	return timeout("app.CloseTimeout", site, d, func(s *settings) *time.Duration { return &s.closeTimeout })
}

func unitHint(d time.Duration) string {
	if d > 0 && d < time.Microsecond {
		return " (is a unit missing?)"
	}
	return ""
}

func timeout(name string, site signature.Origin, d time.Duration, field func(*settings) *time.Duration) Option {
	return option{func(s *settings) {
		if d <= 0 {
			s.mistake(name, site, "%v is not positive", d)
			return
		}
		*field(s) = min(d, forever)
	}}
}

// Signals sets the signals that close the application under [App.Run], [Main]
// and [App.RegisterShutdownHook]; with no arguments, none do. The default is
// SIGINT, SIGTERM and SIGHUP, but with [Fx] SIGHUP is only logged. A signal that
// the process inherited as ignored, as under nohup, stays ignored.
//
// A SIGINT more than 500 ms after the first signal exits at once with code 130.
// No other repeated signal cuts the close short.
func Signals(signals ...os.Signal) Option {
	site := signature.Caller()
	return option{func(s *settings) {
		if slices.Contains(signals, nil) || slices.Contains(signals, os.Kill) {
			s.mistake("app.Signals", site, "a signal is nil, or is SIGKILL, which cannot be caught")
		}
		s.signals = append([]os.Signal{}, signals...)
	}}
}
