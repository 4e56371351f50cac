package app

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/assembly"
	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/logging"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// App is an application. Make one with [New]. Its methods are safe for
// concurrent use, and it holds no lock while your code runs.
type App struct {
	settings settings
	logs     *logging.Logs
	parts    func() *parts

	interrupted error

	started  chan struct{} // closed when the first start has succeeded
	closing  chan struct{} // closed when the close is asked for
	finished chan struct{} // closed when the close is over and err is set
	released chan struct{} // closed after that, if the process is to live on
	err      error

	mu         sync.Mutex // guards the rest
	state      State
	transition *transition // the start or stop in progress
	base       context.Context
	progress   progress
	request    closeRequest
	hooks      []*shutdownHook
	background background
	signals    signalHandling
	history    history
	attended   bool // a caller is in Run or Wait
}

// parts is what follows from the options once they have been read in full.
type parts struct {
	fxStated fxbridge.Stated
	fxLog    *fxbridge.Log
	steps    step.Runner
	bus      *bus.Bus
	graph    *lifecycle.Graph
	plan     *wiring.Plan
	assembly *assembly.Assembly
}

// New returns an application that has not been started. It runs none of your
// code and cannot fail: mistakes in opts surface from [App.Start] or [App.Run].
func New(opts ...Option) *App {
	a := &App{
		started:  make(chan struct{}),
		closing:  make(chan struct{}),
		finished: make(chan struct{}),
		released: make(chan struct{}),
	}
	a.interrupted = interruptedError{a}
	a.settings.apply(opts)
	a.logs = logging.New(a.settings.logger)
	a.base = a.mark(context.Background())
	a.parts = sync.OnceValue(a.assemble)
	return a
}

// Validate checks the wiring of opts and returns every mistake in one error.
// It runs no constructor.
func Validate(opts ...Option) error { return New(opts...).parts().assembly.Validate() }

func (a *App) assemble() *parts {
	s := &a.settings
	p := &parts{fxLog: &fxbridge.Log{Relay: a.logs.Relay}}
	container := wiring.Container{Builtin: builtin, Replaceable: assembly.LoggerType, IsAll: isAll}
	fxOptions := s.fx
	if len(fxOptions) > 0 {
		p.fxStated = fxbridge.Probe(fxOptions)
		if len(s.entries) > 0 {
			container.Fx = fxbridge.NewSurvey(fxOptions)
		}
		if len(p.fxStated.Errors) > 0 {
			fxOptions = nil // fx would only say the same again
		}
	}
	p.plan = wiring.Check(s.entries, container)
	p.plan.Mistakes = slices.Concat(s.mistakes, p.plan.Mistakes, p.fxStated.Errors)

	p.steps = step.Runner{Log: a.logs.Own, CloseTimeout: s.closeBudget(p.fxStated)}
	p.bus = bus.New(bus.Config{
		Context: a.mark(context.Background()),
		OnError: a.listenerFailed,
	})
	p.bus.Hold()
	p.graph = lifecycle.NewGraph(lifecycle.Config{
		Logger:       a.logs.Own,
		CloseTimeout: p.steps.CloseTimeout,
		OnFailure:    func(err error) { a.requestClose("a component failed", err) },
	})
	p.assembly = assembly.New(p.plan, assembly.Host{
		App:        reflect.ValueOf(a),
		Graph:      p.graph,
		Steps:      p.steps,
		Bus:        p.bus,
		Logger:     a.logs.Base.WithOptions(zap.WithFatalHook(fatalHook{a})),
		Shutdowner: fxbridge.Shutdowner(a.shutdownOnceStarted),
		Fx:         fxOptions,
		FxLog:      p.fxLog,
		HookAdded:  a.startLateHooks,
	})
	p.steps.Ended = a.noteStep // not in the assembly's copy: its steps have records
	return p
}

// closeBudget makes room for a stated fx.StopTimeout within one step's share.
func (s *settings) closeBudget(fx fxbridge.Stated) time.Duration {
	if s.closeTimeout == 0 && fx.StopTimeout > 0 {
		share := step.ShareFor(min(fx.StopTimeout, forever))
		return share + share/3 + 50*time.Millisecond
	}
	return cmp.Or(s.closeTimeout, lifecycle.DefaultCloseTimeout)
}

// forever keeps arithmetic on a timeout of math.MaxInt64 from overflowing.
const forever = 50 * 365 * 24 * time.Hour

var appType = reflect.TypeFor[*App]()

func builtin(t reflect.Type) bool { return t == appType || assembly.Builtin(t) }

func isAll(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && strings.HasPrefix(t.Name(), "All[") && t.PkgPath() == appType.Elem().PkgPath()
}
