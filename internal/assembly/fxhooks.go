package assembly

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/signature"
	"github.com/ebb/ebb/lifecycle"
)

// FxFunc is a function inside the fx options, as fx's events name it.
type FxFunc struct {
	Name   string
	Module string
	Gives  string           // its first type, if it is a provider
	Site   signature.Origin // where it appended a hook
}

func (f FxFunc) String() string {
	text := f.Name
	if f.Gives != "" {
		text = f.Gives + " from " + text
	}
	if f.Module != "" {
		text += fmt.Sprintf(" (module %q)", f.Module)
	}
	return text
}

// fxProgress is what is known of the functions inside fx options. Their inputs
// are hidden, so each is assumed to use all that was built before it ran: an
// extra edge costs some concurrency, and a missing one loses data.
type fxProgress struct {
	lifecycle fxbridge.Lifecycle

	providers     map[string][]string // functions' names, by key
	gives         map[string]string   // first keys, by function's name
	ran           map[string]fxRun    // by function's name
	current       FxFunc
	began         time.Time
	own           bool // the function that dig is running is one of ebb's
	observed      bool
	lastHooks     *Component
	lastDecorator *Component // the newest component when one ran
}

type fxRun struct {
	newest *Component // when it returned
	hooks  *Component
}

func (a *Assembly) noteProvider(name string, keys []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.fx.providers == nil {
		a.fx.providers, a.fx.gives, a.fx.ran = map[string][]string{}, map[string]string{}, map[string]fxRun{}
	}
	for _, key := range keys {
		a.fx.providers[key] = append(a.fx.providers[key], name)
	}
	if _, namesake := a.fx.gives[name]; namesake || len(keys) == 0 {
		a.fx.gives[name] = ""
	} else {
		a.fx.gives[name] = keys[0]
	}
}

func (a *Assembly) enterFxFunc(fn FxFunc) FxFunc {
	a.mu.Lock()
	defer a.mu.Unlock()
	fn.Gives = a.fx.gives[fn.Name]
	a.fx.current, a.fx.began = fn, time.Now()
	return fn
}

// enterOwnFunction runs on the resolver before each of ebb's functions.
func (a *Assembly) enterOwnFunction() {
	if len(a.Fx) == 0 {
		return
	}
	a.fx.own = true
	if !a.fx.observed {
		a.adoptHooksByCaller()
	}
}

func (a *Assembly) leaveFxFunc(fn FxFunc, kind string) {
	own := a.fx.own
	a.fx.own = false
	if own && kind != "invoke" {
		return
	}
	a.mu.Lock()
	fn.Gives = a.fx.gives[fn.Name]
	a.fx.current = fn
	a.mu.Unlock()

	hooks := a.adoptFxHooks(nil)

	a.mu.Lock()
	defer a.mu.Unlock()
	switch kind {
	case "provide":
		if a.fx.ran != nil {
			a.fx.ran[fn.Name] = fxRun{newest: a.newest, hooks: cmp.Or(hooks, a.fx.ran[fn.Name].hooks)}
		}
	case "decorate":
		a.fx.lastDecorator = a.newest
	}
}

// adoptLoggerHooks is called once fx has a logger.
func (a *Assembly) adoptLoggerHooks() {
	a.adoptHooksByCaller()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fx.observed, a.fx.own = true, false
}

// adoptHooksByCaller is for the hooks of the fx logger's own dependencies, when
// there are no events yet to say where one function ends and the next begins.
func (a *Assembly) adoptHooksByCaller() {
	for pending := a.fx.lifecycle.Take(nil); len(pending) > 0; {
		fn := callerOf(pending[0])
		n := slices.IndexFunc(pending, func(h fxbridge.Appended) bool { return callerOf(h) != fn })
		if n < 0 {
			n = len(pending)
		}
		a.addFxHooks(fn, pending[:n])
		pending = pending[n:]
	}
}

func callerOf(h fxbridge.Appended) FxFunc { return FxFunc{Name: h.Caller.Frame().Function + "()"} }

// adoptFxHooks credits the pending hooks to the current function. If late is
// not nil, it gets all further hooks.
func (a *Assembly) adoptFxHooks(late func(fxbridge.Batch)) *Component {
	a.mu.Lock()
	fn, observed := a.fx.current, a.fx.observed
	a.mu.Unlock()
	if !observed {
		a.adoptHooksByCaller()
	}
	return a.addFxHooks(fn, a.fx.lifecycle.Take(late))
}

func (a *Assembly) adoptLateFxHooks(batch fxbridge.Batch) {
	a.addFxHooks(callerOf(batch[0]), batch)
	a.HookAdded()
}

// addFxHooks chains a function's hooks after all the others, as fx does.
func (a *Assembly) addFxHooks(fn FxFunc, batch fxbridge.Batch) *Component {
	if len(batch) == 0 {
		return nil
	}
	if caller := batch[0].Caller; !strings.HasPrefix(caller.Frame().Function, "go.uber.org/fx") {
		fn.Site = caller
	}
	name := fn.String()
	if fn.Site != 0 {
		name += ", hook at " + fn.Site.Place()
	}

	a.mu.Lock()
	c := &Component{Record: Record{Index: len(a.components), FxFunc: fn, Built: instant()}}
	if fn.Name == a.fx.current.Name && !a.fx.began.IsZero() {
		c.Built.Begin = a.fx.began
	}
	if len(a.byEntry) > 0 {
		c.Assumed = a.newest
	}
	if a.fx.lastHooks != nil {
		c.After = []int{a.fx.lastHooks.Index}
	}
	c.noteHooks(batch)
	a.components, a.fx.lastHooks = append(a.components, c), c
	a.add(c, lifecycle.Node{Name: name, Phase: new(lifecycle.PhaseDefault), First: a.first})
	a.mu.Unlock()

	a.Graph.Append(c.Handle, batch.Hooks(a.FxLog)...)
	return c
}

// assumeFxInputs orders c after whatever its inputs from fx options may use.
// It requires mu.
func (a *Assembly) assumeFxInputs(c *Component) {
	assume := func(other *Component) {
		if other != nil && (c.Assumed == nil || other.sequence > c.Assumed.sequence) {
			c.Assumed = other
		}
	}
	assume(a.fx.lastDecorator)
	for i := range c.Entry.Needs {
		n := &c.Entry.Needs[i]
		if !n.Foreign {
			continue
		}
		assume(a.fx.lastHooks)
		if !a.fx.observed {
			assume(a.newest)
		}
		for _, provider := range a.fx.providers[fxbridge.KeyName(n.Key)] {
			run := a.fx.ran[provider]
			assume(run.newest)
			if run.hooks != nil {
				c.After = append(c.After, run.hooks.Index)
			}
		}
	}
}
