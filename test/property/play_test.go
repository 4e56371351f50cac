package property

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// execution is one call of a component's step. Begin and End are places in
// the order of all that happened; End is 0 until it ends.
type execution struct {
	Component  int
	Action     action
	Begin, End int
	Live       bool          // its context, when it began
	Allowed    time.Duration // by its context
	OK         bool
	Planted    error
}

type outcome struct {
	Method string
	Took   time.Duration
	Err    error
}

// history is all that a scenario was seen to do.
type history struct {
	Executions []*execution
	Outcomes   []outcome
	ClosedAt   int // when the last Close returned
	Left       int // goroutines, once the hanging steps were let go
}

type player struct {
	scenario
	app   *app.App
	letGo chan struct{}

	mu    sync.Mutex // guards the rest
	clock int
	history
}

// play must run in a synctest bubble.
func play(s scenario) history {
	p := &player{scenario: s, letGo: make(chan struct{})}
	opts := []app.Option{app.WithLogger(zap.NewNop()), app.CloseTimeout(closeTimeout), app.StartTimeout(startTimeout)}
	for _, i := range s.Registered {
		opts = append(opts, p.option(i))
	}
	p.app = app.New(opts...)

	var callers sync.WaitGroup
	for _, calls := range s.Callers {
		callers.Go(func() {
			for _, c := range calls {
				time.Sleep(c.After)
				p.call(c.Method)
			}
		})
	}
	callers.Wait()
	time.Sleep(time.Second)
	p.call("Close")
	p.ClosedAt = p.tick()

	close(p.letGo)
	time.Sleep(2 * closeTimeout) // for latecomers to be closed
	synctest.Wait()
	p.Left = goroutinesOfEbb()
	return p.history
}

var stacks = make([]byte, 1<<20)

func goroutinesOfEbb() (n int) {
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		for _, pkg := range []string{"app.", "lifecycle.", "internal/"} {
			if strings.Contains(stack, "ebb/ebb/"+pkg) {
				n++
				break
			}
		}
	}
	return n
}

func (p *player) tick() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clock++
	return p.clock
}

func (p *player) call(method string) {
	began, ctx := time.Now(), context.Background()
	var err error
	switch method {
	case "Start":
		err = p.app.Start(ctx)
	case "Stop":
		err = p.app.Stop(ctx)
	case "Close":
		err = p.app.Close(ctx)
	case "Shutdown":
		p.app.Shutdown(nil)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Outcomes = append(p.Outcomes, outcome{Method: method, Took: time.Since(began), Err: err})
}

func name(i int) string { return fmt.Sprint("c", i) }

func (p *player) option(i int) app.Option {
	c := p.Components[i]
	fields := []reflect.StructField{{Name: "In", Type: reflect.TypeFor[fx.In](), Anonymous: true}}
	for _, used := range c.Uses {
		tag := reflect.StructTag(fmt.Sprintf("name:%q", name(used)))
		fields = append(fields, reflect.StructField{Name: strings.ToUpper(name(used)), Type: reflect.TypeFor[any](), Tag: tag})
	}
	params := []reflect.Type{reflect.TypeFor[context.Context](), reflect.StructOf(fields)}
	if !c.Blocking {
		params = params[1:]
	}
	results := []reflect.Type{reflect.TypeFor[any](), reflect.TypeFor[error]()}

	constructor := reflect.MakeFunc(reflect.FuncOf(params, results, false), func(args []reflect.Value) []reflect.Value {
		ctx, _ := args[0].Interface().(context.Context)
		err := p.perform(ctx, i, build)
		own := &disposer{p: p, i: i}
		value := map[kind]any{passive: i, disposable: own, service: &starter{*own}, supervised: &runner{starter{*own}}}[c.Kind]
		return []reflect.Value{reflect.ValueOf(&value).Elem(), reflect.ValueOf(&err).Elem()}
	})

	opts := []app.ComponentOption{app.Named(name(i))}
	if c.Phase != nil {
		opts = append(opts, app.InPhase(lifecycle.Phase(*c.Phase)))
	}
	if c.Kind == supervised {
		opts = append(opts, app.Supervised())
	}
	return app.Component(constructor.Interface(), opts...)
}

type (
	disposer struct {
		p *player
		i int
	}
	starter struct{ disposer }
	runner  struct{ starter }
)

func (d *disposer) Dispose(ctx context.Context) error { return d.p.perform(ctx, d.i, dispose) }
func (s *starter) Start(ctx context.Context) error    { return s.p.perform(ctx, s.i, start) }
func (s *starter) Stop(ctx context.Context) error     { return s.p.perform(ctx, s.i, stop) }
func (r *runner) Run(ctx context.Context) error       { return r.p.perform(ctx, r.i, run) }

// perform gets a nil ctx from a constructor that takes none.
func (p *player) perform(ctx context.Context, i int, a action) error {
	e := &execution{Component: i, Action: a, Live: ctx == nil || ctx.Err() == nil}
	if a == stop || a == dispose {
		deadline, _ := ctx.Deadline()
		e.Allowed = time.Until(deadline)
	}
	p.mu.Lock()
	p.clock++
	e.Begin, p.Executions = p.clock, append(p.Executions, e)
	p.mu.Unlock()
	defer func() { e.End = p.tick() }()

	b := p.Components[i].Steps[a]
	if a == run && b.Fault == none {
		<-ctx.Done()
	}
	time.Sleep(b.Takes)
	planted := errors.New("planted in " + string(a) + " of " + name(i))
	switch b.Fault {
	case fails:
		e.Planted = planted
		return planted
	case panics:
		e.Planted = planted
		panic(planted)
	case exits:
		runtime.Goexit()
	case hangs:
		<-p.letGo
	case overruns:
		if ctx != nil {
			<-ctx.Done()
			return ctx.Err()
		}
	case callsClose:
		if err := p.app.Close(context.Background()); err != nil {
			return err
		}
	case callsShutdown:
		p.app.Shutdown(nil)
	}
	e.OK = true
	return nil
}
