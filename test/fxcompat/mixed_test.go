package fxcompat_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

// part is a value that knows what it was built from, and complains if that is
// not up for as long as it is itself.
type part struct {
	t      *testing.T
	name   string
	takes  time.Duration
	starts bool // something is to start it
	closes bool // something is to close it

	built  atomic.Bool
	uses   []*part
	up     atomic.Bool
	closed atomic.Int32
}

func (p *part) build(uses ...*part) *part {
	p.uses = uses
	p.built.Store(true)
	return p
}

func (p *part) eachUsed(seen map[*part]bool, visit func(*part)) {
	for _, used := range p.uses {
		if used != nil && !seen[used] {
			seen[used] = true
			visit(used)
			used.eachUsed(seen, visit)
		}
	}
}

func (p *part) start(context.Context) error {
	p.eachUsed(map[*part]bool{}, func(used *part) {
		if used.starts && !used.up.Load() {
			p.t.Errorf("%s starts before %s", p.name, used.name)
		}
	})
	time.Sleep(p.takes)
	p.up.Store(true)
	return nil
}

func (p *part) close(context.Context) error {
	time.Sleep(p.takes)
	p.eachUsed(map[*part]bool{}, func(used *part) {
		if used.closed.Load() > 0 {
			p.t.Errorf("%s closes after %s", p.name, used.name)
		}
	})
	p.closed.Add(1)
	return nil
}

// mixture is a random application with functions of both kinds.
type mixture struct {
	*rand.Rand
	t       *testing.T
	parts   []*part
	options []app.Option
	closers []fx.Option // invokes that close a value, before anything else uses it
	invokes []fx.Option
}

type constructor = func(a, b *part, group []*part, lc fx.Lifecycle) *part

// function returns a constructor that appends any shape of hook, or none.
func (m *mixture) function(name string) (*part, constructor) {
	shape := m.IntN(3)
	p := &part{t: m.t, name: name, takes: time.Duration(m.IntN(9)) * time.Millisecond, starts: shape == 2, closes: shape > 0}
	m.parts = append(m.parts, p)
	hook := []fx.Hook{{}, {OnStop: p.close}, {OnStart: p.start, OnStop: p.close}}[shape]
	return p, func(a, b *part, group []*part, lc fx.Lifecycle) *part {
		lc.Append(hook)
		return p.build(append([]*part{a, b}, group...)...)
	}
}

func nameOf(i int) string { return fmt.Sprintf(`name:"v%d"`, i) }

// before returns the tag of a value that comes before the ith, if there is one.
func (m *mixture) before(i int) string {
	if i == 0 || m.IntN(3) == 0 {
		return `name:"none" optional:"true"`
	}
	return nameOf(m.IntN(i))
}

func (m *mixture) add(i int) {
	tags := []string{m.before(i), m.before(i), `group:"none"`}
	if m.IntN(3) == 0 {
		tags[2] = groupOf(i - 4)
	}
	results := fx.ResultTags(nameOf(i), groupOf(i))
	inFx := m.IntN(2) == 0
	p, build := m.function(fmt.Sprintf("v%d (fx: %t)", i, inFx))
	twice := func(a, b *part, group []*part, lc fx.Lifecycle) (*part, *part) { return build(a, b, group, lc), p }

	var options []app.ComponentOption
	if m.IntN(3) == 0 {
		options = append(options, app.InPhase(lifecycle.Phase(m.IntN(3)-1)))
	}
	if m.IntN(4) == 0 {
		options = append(options, app.Lazy())
	}
	switch {
	case inFx:
		m.options = append(m.options, app.Fx(fx.Module(fmt.Sprint("m", i%3), fx.Provide(fx.Annotate(twice, fx.ParamTags(tags...), results)))))
	case m.IntN(3) == 0:
		blocking := func(_ context.Context, a, b *part, group []*part, lc fx.Lifecycle) (*part, *part) {
			time.Sleep(p.takes)
			return twice(a, b, group, lc)
		}
		m.options = append(m.options, app.Component(fx.Annotate(blocking, fx.ParamTags(append([]string{""}, tags...)...), results), options...))
	default:
		m.options = append(m.options, app.Component(fx.Annotate(twice, fx.ParamTags(tags...), results), options...))
	}

	switch extra := m.IntN(6); {
	case extra < 2:
		_, wrap := m.function(fmt.Sprintf("the decorator of v%d (fx: %t)", i, extra == 0))
		decorator := fx.Annotate(wrap, fx.ParamTags(nameOf(i), m.before(i), `group:"none"`), fx.ResultTags(nameOf(i)))
		m.options = append(m.options, []app.Option{app.Fx(fx.Decorate(decorator)), app.Decorate(decorator)}[extra])
	case extra < 4 && !p.closes:
		p.closes = true
		closer := func(p *part, lc fx.Lifecycle) { lc.Append(fx.StopHook(p.close)) }
		m.closers = append(m.closers, fx.Invoke(fx.Annotate(closer, fx.ParamTags(nameOf(i)))))
	case extra == 4:
		_, use := m.function(fmt.Sprint("the invoke of v", i))
		m.invokes = append(m.invokes, fx.Invoke(fx.Annotate(use, fx.ParamTags(nameOf(i), m.before(i), groupOf(m.IntN(i+1))))))
	}

	if i%4 == 3 && m.IntN(2) == 0 {
		_, join := m.function("the decorator of " + groupOf(i))
		decorate := func(other *part, group []*part, lc fx.Lifecycle) []*part { return []*part{join(other, nil, group, lc)} }
		m.options = append(m.options, app.Fx(fx.Decorate(fx.Annotate(decorate, fx.ParamTags(m.before(i), groupOf(i)), fx.ResultTags(groupOf(i))))))
	}
}

func TestRandomMixedGraphsKeepEveryDependency(t *testing.T) {
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			m := &mixture{Rand: rand.New(rand.NewPCG(seed, 1)), t: t}
			for i := range 3 + m.IntN(14) {
				m.add(i)
			}
			m.Shuffle(len(m.options), func(i, j int) { m.options[i], m.options[j] = m.options[j], m.options[i] })
			if err := cycle(app.Options(m.options...), app.Fx(m.closers...), app.Fx(m.invokes...)); err != nil {
				t.Error(err)
			}
			for _, p := range m.parts {
				if p.built.Load() && p.closes && p.closed.Load() != 1 {
					t.Errorf("%s was closed %d times", p.name, p.closed.Load())
				}
			}
			if t.Failed() {
				t.Log("seed", seed)
			}
		})
	}
}

func TestComponentFollowsAnFxHookOnItsInputUnlessItsPhaseIsLower(t *testing.T) {
	for phase, want := range map[lifecycle.Phase][]string{
		lifecycle.PhaseDefault: {"migrate", "repo"},
		lifecycle.PhaseEarly:   {"repo", "migrate"},
	} {
		var j journal
		testkit.NoError(t, cycle(
			app.Provide(NewConfig, NewDB),
			app.Fx(fx.Invoke(func(lc fx.Lifecycle, _ *DB) { lc.Append(fx.StartHook(j.Step("migrate"))) })),
			app.Component(func(lc fx.Lifecycle, _ *DB) *Repo { lc.Append(fx.StartHook(j.Step("repo"))); return &Repo{} }, app.InPhase(phase)),
		))
		j.Expect(t, want...)
	}
}
