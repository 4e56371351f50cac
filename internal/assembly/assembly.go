// Package assembly has fx build the values of a checked plan, and adds each to
// the life-cycle graph the moment it exists.
package assembly

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/step"
	"github.com/ebb/ebb/internal/traits"
	"github.com/ebb/ebb/internal/wiring"
	"github.com/ebb/ebb/lifecycle"
)

// Host is the application that is being assembled.
type Host struct {
	// App is the *app.App, for functions that take one.
	App        reflect.Value
	Graph      *lifecycle.Graph
	Steps      step.Runner
	Bus        *bus.Bus
	Logger     *zap.Logger // for components
	Shutdowner fx.Shutdowner
	Fx         []fx.Option
	FxLog      *fxbridge.Log
	// HookAdded is called when a hook is appended after its function returned.
	HookAdded func()
}

// Assembly is the building of one application.
type Assembly struct {
	Host
	plan    *wiring.Plan
	byEntry []*Component

	// Set by Build before any function runs.
	ctx      context.Context
	abort    context.CancelCauseFunc
	resolver *step.Call // the goroutine that fx runs on
	failure  error      // of the function that it last ran
	errs     step.Errors

	mu         sync.Mutex   // guards the rest and the components, and is never held around user code
	components []*Component // byEntry, followed by those for fx's hooks
	owners     traits.Owners
	launched   []*Component // blocking constructors
	newest     *Component
	first      bool // the First components are still being built
	fx         fxProgress
	tasks      []Task
}

// New prepares to build plan.
func New(plan *wiring.Plan, host Host) *Assembly {
	a := &Assembly{Host: host, plan: plan, components: make([]*Component, len(plan.Entries))}
	all := make([]Component, len(plan.Entries))
	for i, e := range plan.Entries {
		all[i].Entry, all[i].Index = e, i
		a.components[i] = &all[i]
		a.first = a.first || e.First
		a.owners.Lend(e.Func.Supplied) // in case a constructor returns it before dig asks for it
	}
	a.byEntry = a.components
	return a
}

// Validate returns the plan's mistakes, and fx's first if it has options.
func (a *Assembly) Validate() error {
	mistakes := a.plan.Mistakes
	if len(a.Fx) > 0 {
		if err := fxbridge.Validate(a.options()); err != nil {
			mistakes = append(slices.Clip(mistakes), err)
		}
	}
	if len(mistakes) == 0 {
		return nil
	}
	return mistakes
}

// errAborted ends the resolver when it has nothing to add to the cause.
var errAborted = errors.New("aborted")

// refused carries wiring mistakes out of the resolver, whose label they do not
// need.
type refused struct{ mistakes error }

func (r refused) Error() string { return r.mistakes.Error() }

// Build runs the constructors, subscribes the listeners and runs the invokes.
// When it returns, with an error or not, everything built is in the graph, and
// whatever it gave up on will add itself on arrival.
func (a *Assembly) Build(ctx context.Context) error {
	a.ctx, a.abort = context.WithCancelCause(ctx)
	defer a.abort(nil)

	ready := make(chan struct{})
	a.resolver = step.Go(a.ctx, step.Label{Action: "check", Subject: "the wiring"}, func(context.Context) error {
		<-ready
		return a.resolve()
	}, nil)
	close(ready)

	ok, err := a.Steps.Attempt(a.ctx, a.resolver)
	if refusal, ok := errors.AsType[refused](err); ok {
		err = refusal.mistakes
	}
	a.fail(step.Unless(err, errAborted))
	a.awaitLaunched()

	if err = a.errs.Join(); ok && err == nil {
		a.order()
		a.warn()
		return nil
	}
	a.salvage()
	if err == nil {
		err = context.Cause(a.ctx)
	}
	return err
}

func (a *Assembly) fail(err error) {
	if err != nil {
		a.errs.Add(err)
		a.abort(err)
	}
}

// resolve runs on the resolver.
func (a *Assembly) resolve() error {
	if len(a.plan.Mistakes) > 0 {
		return refused{a.Validate()}
	}
	if err := a.runFx(); err != nil {
		return err
	}
	a.subscribe()
	for _, c := range a.byEntry {
		switch c.Entry.Kind {
		case wiring.Invoke, wiring.Populate:
			if err := a.callInline(c, "invoke", c.asked); err != nil {
				return err
			}
		case wiring.Task:
			a.prepareTask(c)
		}
	}
	a.exitIfAborted()
	a.resolver.Relabel(step.Label{Action: "build", Subject: "the application"})
	return nil
}

// exitIfAborted ends the resolver under the label of the function that was
// running when time ran out. Unlike an error, this also stops fx's functions.
func (a *Assembly) exitIfAborted() {
	if a.ctx.Err() != nil {
		a.resolver.Exit(context.Cause(a.ctx))
	}
}

// salvage puts in the graph what unfinished functions have left to close, and
// lets the listeners that exist hear of the failure.
func (a *Assembly) salvage() {
	for _, c := range a.begun() {
		a.adoptSoFar(c)
	}
	a.adoptFxHooks(nil)
	a.subscribe()
	a.order()
}

func (a *Assembly) begun() (begun []*Component) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range a.byEntry {
		if !c.Built.Begin.IsZero() {
			begun = append(begun, c)
		}
	}
	return begun
}
