package fxcompat_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

// term is a value that spells out what it was built from.
type term string

func (t term) String() string { return string(t) }

// program is a random fx application, and what it does when it is run.
type program struct {
	*rand.Rand
	journal
	loggers []*eventLog
	modules []*module // the root first
	values  []value
	broken  bool // it may have wiring mistakes
}

type module struct {
	parent  *module
	options []fx.Option
	claimed map[string]bool // the tags that it decorates
}

type value struct {
	tag   string
	owner *module // the root, unless the value is private
}

func generate(seed uint64, broken bool) (*program, []fx.Option) {
	p := &program{Rand: rand.New(rand.NewPCG(seed, 0)), broken: broken}
	for i := range 1 + p.IntN(5) {
		m := &module{claimed: map[string]bool{}}
		if i > 0 {
			m.parent = p.anyModule()
		}
		p.modules = append(p.modules, m)
	}
	p.modules[0].add(p.logger(p.modules[0], 0))
	for i := range 4 + p.IntN(14) {
		p.addFunction(i, p.anyModule())
	}
	for i, m := range slices.Backward(p.modules) {
		if i == 0 || p.IntN(3) == 0 {
			m.add(p.logger(m, i)) // the last of a module's wins
		}
		if m.parent != nil {
			at := p.IntN(len(m.parent.options) + 1)
			m.parent.options = slices.Insert(m.parent.options, at, fx.Module(fmt.Sprint("m", i), m.options...))
		}
	}
	code := p.IntN(3) * 7
	return p, append(p.modules[0].options, fx.Invoke(func(lc fx.Lifecycle, s fx.Shutdowner) {
		lc.Append(fx.StartHook(func() error { return s.Shutdown(fx.ExitCode(code)) }))
		lc.Append(p.hook("last"))
	}))
}

func (m *module) add(option fx.Option) { m.options = append(m.options, option) }

func (m *module) sees(v value) bool { return m != nil && (m == v.owner || m.parent.sees(v)) }

func (p *program) anyModule() *module { return p.modules[p.IntN(len(p.modules))] }

// groupOf spreads the functions over groups so that none reads its own.
func groupOf(i int) string { return fmt.Sprintf(`group:"g%d"`, (i+4)/4) }

// input returns the tag of a value that m can see, other than not.
func (p *program) input(m *module, not, absent string) string {
	if p.broken && p.IntN(25) == 0 {
		return fmt.Sprintf(`name:"v%d"`, p.IntN(12)) // missing, private, in a cycle, or fine after all
	}
	if len(p.values) > 0 {
		if v := p.values[p.IntN(len(p.values))]; m.sees(v) && v.tag != not {
			return v.tag
		}
	}
	return fmt.Sprintf(`name:%q optional:"true"`, absent)
}

// body returns a function that records its run and appends hooks of any shape.
func (p *program) body(name string) func(a, b term, group []term, lc fx.Lifecycle) term {
	var hooks []fx.Hook
	for i := range p.IntN(3) {
		hook := p.hook(fmt.Sprint(name, ".", i))
		hooks = append(hooks, []fx.Hook{hook, fx.StartHook(hook.OnStart), fx.StopHook(hook.OnStop)}[p.IntN(3)])
	}
	return func(a, b term, group []term, lc fx.Lifecycle) term {
		p.Add(fmt.Sprintf("%s(%s, %s, %s)", name, a, b, slices.Sorted(slices.Values(group))))
		for _, hook := range hooks {
			lc.Append(hook)
		}
		return term(name)
	}
}

func (p *program) addFunction(i int, m *module) {
	name := fmt.Sprint("v", i)
	first := p.input(m, "", "a")
	params := fx.ParamTags(first, p.input(m, first, "b"), groupOf(i-4))
	made := value{tag: fmt.Sprintf("name:%q", name), owner: p.modules[0]}
	var privacy []any
	if p.IntN(4) == 0 {
		made.owner, privacy = m, []any{fx.Private}
	}

	switch kind := p.IntN(12); {
	case kind < 4:
		annotations := []fx.Annotation{params, fx.ResultTags(made.tag)}
		if !p.broken { // fx builds these only as it runs
			hooks := []fx.Annotation{fx.OnStart(p.Step("OnStart " + name)), fx.OnStop(p.Step("OnStop " + name))}
			p.Shuffle(2, func(i, j int) { hooks[i], hooks[j] = hooks[j], hooks[i] })
			annotations = append(annotations, hooks[:p.IntN(3)]...)
		}
		m.add(fx.Provide(append(privacy, fx.Annotate(p.body(name), annotations...))...))
		p.values = append(p.values, made)
	case kind == 4:
		m.add(fx.Supply(append(privacy, fx.Annotated{Name: name, Target: term(name)})...))
		p.values = append(p.values, made)
	case kind == 5:
		m.add(fx.Options(fx.Provide(append(privacy, fx.Annotate(p.body(name), params, fx.ResultTags(groupOf(i))))...)))
	case kind == 6 && !m.claimed[groupOf(i-4)]:
		m.claimed[groupOf(i-4)] = true
		more := func(group []term) []term { return append(slices.Clone(group), term(name)) }
		m.add(fx.Decorate(fx.Annotate(more, fx.ParamTags(groupOf(i-4)), fx.ResultTags(groupOf(i-4)))))
	case kind <= 8 && !m.claimed[first] && !strings.Contains(first, "optional"):
		m.claimed[first] = true
		if kind == 8 {
			m.add(fx.Replace(fx.Annotate(term(name), fx.ResultTags(first))))
		} else {
			m.add(fx.Decorate(fx.Annotate(p.body(name), fx.ParamTags(first, `optional:"true"`, `group:"none"`), fx.ResultTags(first))))
		}
	default:
		m.add(fx.Invoke(fx.Annotate(p.body(name), params)))
	}
}

// logger returns an fx logger that may depend on any of the values so far.
func (p *program) logger(m *module, i int) fx.Option {
	log := &eventLog{}
	p.loggers = append(p.loggers, log)
	type input struct{ term }
	type params struct {
		fx.In
		Input input `optional:"true"`
	}
	wrap := fx.Annotate(func(t term) input { return input{t} }, fx.ParamTags(p.input(m, "", "a")))
	if len(p.values) == 0 {
		return log.option()
	}
	return fx.Options(fx.Provide(wrap, fx.Private), fx.WithLogger(func(in params) fxevent.Logger {
		p.Add(fmt.Sprint("logger ", i, " ", in.Input.term))
		return log
	}))
}

func TestRandomApplicationsRunAsUnderFx(t *testing.T) {
	ctx := context.Background()
	for seed := range uint64(200) {
		want, options := generate(seed, false)
		reference := fx.New(options...)
		if err := reference.Start(ctx); err != nil {
			t.Fatalf("seed %d: fx: %v", seed, err)
		}
		wantCode := (<-reference.Wait()).ExitCode
		testkit.NoError(t, reference.Stop(ctx))

		got, options := generate(seed, false)
		a := newApp(app.Fx(options...))
		if err := a.Start(ctx); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if code := app.ExitCode(a.Wait()); code != wantCode {
			t.Errorf("seed %d: exit code %d, want %d", seed, code, wantCode)
		}

		same(t, seed, "calls", got.Take(), want.Take())
		for i := range want.loggers {
			// Only fx's Run sends Stopping, and it would exit the process.
			events := slices.DeleteFunc(got.loggers[i].Take(), func(e string) bool { return strings.HasPrefix(e, "Stopping") })
			same(t, seed, fmt.Sprint("events of logger ", i), events, want.loggers[i].Take())
		}
	}
}

func same(t *testing.T, seed uint64, what string, got, want []string) {
	t.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if got, want = got[at:], want[at:]; len(got)+len(want) > 0 {
		t.Fatalf("seed %d: the %s differ from entry %d:\ngot  %q\nwant %q", seed, what, at, got[:min(3, len(got))], want[:min(3, len(want))])
	}
}

func TestRandomMistakesAreFoundBeforeAnyConstructor(t *testing.T) {
	refused := 0
	for seed := range uint64(200) {
		p, options := generate(seed, true)
		want := fx.ValidateApp(append(options, fx.Logger(&printer{}))...)
		a := newApp(app.Fx(options...))
		_ = a.Start(t.Context())
		err := a.Close(t.Context())
		if got := err != nil && app.ExitCode(err) == 1; got != (want != nil) {
			t.Fatalf("seed %d: got %v, and fx says %v", seed, err, want)
		}
		if want != nil {
			refused++
			p.Expect(t)
			noPlumbing(t, err)
		}
	}
	if refused < 20 || refused > 180 {
		t.Errorf("%d of 200 programs had mistakes, which tests little", refused)
	}
}
