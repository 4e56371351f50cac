package wiring_test

import (
	"context"
	"testing"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type journal = testkit.Journal

func quiet(opts ...app.Option) *app.App {
	return app.New(app.WithLogger(zap.NewNop()), app.Options(opts...))
}

// cycle starts and closes an application that is supplied with a journal, and
// returns that journal.
func cycle(t *testing.T, opts ...app.Option) *journal {
	t.Helper()
	j := &journal{}
	a := quiet(app.Supply(j), app.Options(opts...))
	testkit.NoError(t, a.Start(t.Context()))
	testkit.NoError(t, a.Close(t.Context()))
	return j
}

// expect is a case that runs one cycle and checks its journal.
type expect struct {
	opts []app.Option
	want []string
}

func given(opts ...app.Option) expect { return expect{opts: opts} }

func (e expect) then(want ...string) expect {
	e.want = want
	return e
}

func runAll(t *testing.T, cases map[string]expect) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { cycle(t, c.opts...).Expect(t, c.want...) })
	}
}

type (
	// labelled is what the tests' interfaces have in common.
	labelled interface{ Label() string }
	store    interface{ labelled }
	plugin   interface{ labelled }
)

// res only has to be closed. Its type parameter makes types that differ.
type res[T any] struct {
	name string
	j    *journal
}

func (r *res[T]) Label() string { return r.name }

func (r *res[T]) Close() error {
	r.j.Add("close " + r.name)
	return nil
}

type (
	resA = res[[1]int]
	resB = res[[2]int]
	resC = res[[3]int]
)

// opens returns a constructor of a res that notes its call.
func opens[R ~struct {
	name string
	j    *journal
}](name string) func(*journal) *R {
	return func(j *journal) *R {
		j.Add("open " + name)
		return &R{name, j}
	}
}

// sees notes which T a function in its place gets.
func sees[T labelled](who string) app.Option {
	return app.Invoke(func(j *journal, v T) { j.Add(who + " sees " + v.Label()) })
}

func seesAll[T labelled]() app.Option {
	return app.Invoke(func(j *journal, all app.All[T]) { j.Add("all:" + labels(all)) })
}

func labels[T labelled](values []T) (text string) {
	for _, v := range values {
		text += " " + v.Label()
	}
	return text
}

// wraps returns a decorator whose result has a Close of its own.
func wraps(name string) func(*journal, *resA) *resA {
	return func(j *journal, inner *resA) *resA { return &resA{name + "(" + inner.name + ")", j} }
}

// service is a lifecycle.Component.
type service struct {
	name string
	j    *journal
}

func (s *service) Label() string                   { return s.name }
func (s *service) Start(ctx context.Context) error { return s.j.Step("start " + s.name)(ctx) }
func (s *service) Stop(ctx context.Context) error  { return s.j.Step("stop " + s.name)(ctx) }
