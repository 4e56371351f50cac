package app_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
)

// These restate the ordering cases of Spring Framework's own tests.

// phased records when each step ends, and takes a different time from its
// siblings, so that only real waiting gives the right order.
type phased struct {
	name     string
	j        *testkit.Journal
	takes    time.Duration
	startErr error
}

func (p *phased) Start(context.Context) error {
	time.Sleep(p.takes)
	p.j.Add(p.name)
	return p.startErr
}

func (p *phased) Stop(context.Context) error {
	time.Sleep(p.takes)
	p.j.Add(p.name)
	return nil
}

// phasedComponents reads a list such as "MIN 2>99 P". Each is named after its
// phase, P has none stated, and a>b depends on b.
func phasedComponents(j *testkit.Journal, list string) app.Option {
	var opts []app.Option
	seen := map[string]bool{}
	for i, item := range strings.Fields(list) {
		name, dependency, depends := strings.Cut(item, ">")
		p := &phased{name: name, j: j, takes: time.Duration(1+i*7%5) * time.Second / 10}
		var constructor any = func() *phased { return p }
		if depends {
			constructor = fx.Annotate(func(*phased) *phased { return p }, fx.ParamTags(fmt.Sprintf("name:%q", dependency)))
		}
		key := name
		if seen[name] {
			key = fmt.Sprint(name, "#", i)
		}
		seen[name] = true

		options := []app.ComponentOption{app.Named(key)}
		phase, stated := map[string]lifecycle.Phase{"MIN": math.MinInt, "MAX": math.MaxInt}[name]
		if _, err := fmt.Sscan(name, &phase); stated || err == nil {
			options = append(options, app.InPhase(phase))
		}
		opts = append(opts, app.Component(constructor, options...))
	}
	return app.Options(opts...)
}

func TestSpringPhases(t *testing.T) {
	for _, c := range []struct{ components, action, want string }{
		{"3 MIN 2 MAX 1", "start", "MIN 1 2 3 MAX"},
		{"1 3 1 2 2 MAX 3", "stop", "MAX 3 3 2 2 1 1"},
		{"P 500 MAX P 1 -1 MIN", "stop", "MAX 500 1 P P -1 MIN"},
		{"MIN 2>99 99 MAX", "start", "MIN 99 2 MAX"},
		{"MIN 1 2>99 7 99 MAX", "stop", "MAX 2 99 7 1 MIN"},
		{"-99 7 99 P>7", "restart", "-99 7 P 99"},
		{"MIN>P 7 P", "start", "P MIN 7"},
	} {
		t.Run(c.action+" "+c.components, func(t *testing.T) {
			bubble(t, func(t *testing.T, j *testkit.Journal) {
				a := quiet(phasedComponents(j, c.components))
				testkit.NoError(t, a.Start(t.Context()))
				if c.action != "start" {
					j.Take()
					testkit.NoError(t, a.Stop(t.Context()))
				}
				if c.action == "restart" {
					j.Take()
					testkit.NoError(t, a.Start(t.Context()))
				}
				j.Expect(t, strings.Fields(c.want)...)
				testkit.NoError(t, a.Close(t.Context()))
			})
		})
	}
}

func dependentServices(j *testkit.Journal) app.Option {
	return app.Provide(
		func(*serviceB) *serviceD { return &serviceD{"d", j} },
		func(*serviceB) *serviceC { return &serviceC{"c", j} },
		func() *serviceA { return &serviceA{"a", j} },
		func(*serviceA) *serviceB { return &serviceB{"b", j} },
	)
}

func TestSpringDependencyOrder(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(dependentServices(j))
		testkit.NoError(t, a.Start(t.Context()))
		j.Expect(t, "start a", "start b", "start c | start d")
		testkit.NoError(t, a.Stop(t.Context()))
		j.Expect(t, "stop c | stop d", "stop b", "stop a")
		testkit.NoError(t, a.Close(t.Context()))
		j.Expect(t, "dispose c | dispose d", "dispose b", "dispose a")
	})
}

func TestSpringRefreshedListenerFails(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cause := errors.New("not today")
		a := quiet(dependentServices(j), app.On(func(context.Context, events.ContextRefreshed) error { return cause }))
		if err := a.Start(t.Context()); !errors.Is(err, cause) {
			t.Errorf("Start: %v", err)
		}
		j.Expect(t, "dispose c | dispose d", "dispose b", "dispose a")
	})
}

func TestSpringStartFails(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		cause := errors.New("not today")
		a := quiet(
			app.Component(func() *serviceA { return &serviceA{"1", j} }, app.InPhase(1)),
			app.Component(func() *phased { return &phased{name: "MAX", j: j, startErr: cause} }, app.InPhase(math.MaxInt)),
		)
		if err := a.Start(t.Context()); !errors.Is(err, cause) {
			t.Errorf("Start: %v", err)
		}
		j.Expect(t, "start 1", "MAX", "stop 1", "dispose 1")
		if err := a.Close(t.Context()); !errors.Is(err, cause) {
			t.Errorf("Close: %v", err)
		}
		j.Expect(t)
	})
}

func newBrokenB() (*resourceB, error) { return nil, errors.New("not today") }

func TestSpringConstructorFails(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(app.Provide(func() *resourceA { return &resourceA{"a", j} }, newBrokenB))
		testkit.ErrorContains(t, a.Start(t.Context()), "build", "newBrokenB (spring_test.go:", "not today")
		j.Expect(t, "close a")
	})
}

func cyclicA(*serviceB) *serviceA { return nil }
func cyclicB(*serviceC) *serviceB { return nil }
func cyclicC(*serviceA) *serviceC { return nil }

func TestSpringCycle(t *testing.T) {
	err := quiet(app.Provide(cyclicA, cyclicB, cyclicC)).Start(t.Context())
	testkit.ErrorContains(t, err, "cycle", "cyclicA", "cyclicB", "cyclicC")
}

func TestSpringContextEvents(t *testing.T) {
	bubble(t, func(t *testing.T, j *testkit.Journal) {
		a := quiet(journalContextEvents(j))
		for _, call := range []func(context.Context) error{a.Start, a.Start, a.Stop, a.Stop, a.Close, a.Close} {
			testkit.NoError(t, call(t.Context()))
		}
		j.Expect(t, "ContextRefreshed", "ContextStarted", "ContextStopped", "ContextClosed")
	})
}

func journalContextEvents(j *testkit.Journal) app.Option {
	return app.On(func(_ context.Context, e events.ContextEvent) error {
		j.Add(reflect.TypeOf(e).Name())
		return nil
	})
}
