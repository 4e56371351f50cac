package wiring_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/config"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/inspect"
	"github.com/ebb/ebb/modules/instance"
	"github.com/ebb/ebb/modules/pool"
	"github.com/ebb/ebb/modules/schedule"
	"github.com/ebb/ebb/modules/systemd"
)

type (
	Indexer struct{}
	Watcher struct{}
	Poller  struct{}
	Legacy  struct{}
	Ticker  struct{}
	Warmer  struct{}
	Journal struct{}
	Placed  struct{}
)

func (*Indexer) Start(context.Context) error { return nil }
func (*Watcher) Start(context.Context) error { return nil }
func (*Watcher) Close() error                { return nil }
func (*Poller) Run(context.Context) error    { return nil }
func (*Legacy) Start() error                 { return nil }
func (*Legacy) Stop() error                  { return nil }
func (*Ticker) Run(context.Context)          {}
func (*Warmer) Start(context.Context) error  { return nil }
func (*Warmer) Stop(context.Context) error   { return nil }
func (*Journal) Close() error                { return nil }

func pointerTo[T any]() *T                  { return new(T) }
func valueOf[T any]() (v T)                 { return v }
func hear[E any](context.Context, E) error  { return nil }
func publish[E any](events.Publisher[E])    {}
func subscribe[E any](b *events.Bus) string { events.Subscribe(b, hear[E]); return "" }

// warnings returns those of one start, stop, start and close.
func warnings(t *testing.T, opt app.Option) (text string) {
	t.Helper()
	core, logs := observer.New(zap.WarnLevel)
	a := app.New(app.WithLogger(zap.New(core)), opt)
	for _, step := range []func(context.Context) error{a.Start, a.Stop, a.Start, a.Close} {
		testkit.NoError(t, step(t.Context()))
	}
	for _, line := range logs.All() {
		text += fmt.Sprintf("%s\n  %[3]s\n  %[2]s\n", line.Message, line.ContextMap()["fix"], line.ContextMap()["component"])
	}
	return text
}

func TestWarnings(t *testing.T) {
	var text strings.Builder
	for _, m := range []mistake{
		{"a lone Start", app.Provide(pointerTo[Indexer]), app.Component(pointerTo[Indexer], app.Supervised())},
		{"Start and Close", app.Provide(pointerTo[Watcher]), app.Component(pointerTo[Watcher], app.Unmanaged())},
		{"Run", app.Provide(pointerTo[Poller]), app.Component(pointerTo[Poller], app.Supervised())},
		{"behind an interface", app.Provide(func() any { return &Poller{} }), app.Provide(func() any { return nil })},
		{"no contexts", app.Provide(pointerTo[Legacy]), app.Provide(func() (*Legacy, func()) { return &Legacy{}, func() {} })},
		{"a Run with no error", app.Provide(pointerTo[Ticker]), both(app.Provide(pointerTo[Ticker]), app.Invoke(func(*Ticker) {}))},
		{"by value", both(app.Provide(valueOf[Warmer], valueOf[Journal]), app.Invoke(func(Warmer) {})), app.Provide(pointerTo[Warmer], pointerTo[Journal])},
		{"a pointer is published", both(app.Invoke(publish[*Placed]), app.On(hear[Placed])), nil},
		{"a pointer is heard", both(app.Invoke(publish[Placed]), app.Provide(subscribe[*Placed])), both(app.Invoke(publish[Placed]), app.Provide(subscribe[Placed]))},
	} {
		fmt.Fprintf(&text, "# %s\n%s\n", m.title, warnings(t, m.wrong))
		if m.mended != nil {
			if got := warnings(t, m.mended); got != "" {
				t.Errorf("%s, mended: %s", m.title, got)
			}
		}
	}
	compare(t, text.String())
}

func TestNoWarningWithoutASlip(t *testing.T) {
	type wrapper struct{ *Poller }
	const anyPort = "127.0.0.1:0"
	supervised := app.Component(pointerTo[Poller], app.Supervised())
	for name, opt := range map[string]app.Option{
		"supplied":                   app.Supply(&Poller{}, Warmer{}),
		"never built":                app.Component(pointerTo[Poller], app.Lazy()),
		"nil":                        app.Provide(valueOf[*Poller]),
		"with hooks":                 app.Provide(func(lc fx.Lifecycle) *Indexer { i := &Indexer{}; lc.Append(fx.StartHook(i.Start)); return i }),
		"used inside fx":             both(app.Provide(pointerTo[Poller]), app.Fx(fx.Invoke(func(*Poller) {}))),
		"an alias":                   both(supervised, app.Provide(func(p *Poller) any { return p })),
		"a wrapper":                  both(supervised, app.Provide(func(p *Poller) *wrapper { return &wrapper{p} })),
		"started by its constructor": app.Provide(func() *httptest.Server { return httptest.NewServer(nil) }),
		"both are heard":             both(app.Invoke(publish[*Placed]), app.On(hear[Placed]), app.On(hear[*Placed])),
		"both are published":         both(app.Invoke(publish[*Placed], publish[Placed]), app.On(hear[Placed])),
		"heard by an interface":      both(app.Invoke(publish[*Placed]), app.On(hear[Placed]), app.On(hear[any])),
		"unrelated events":           both(app.Invoke(publish[Placed]), app.On(hear[Report])),
		"the bundled modules": both(
			app.Provide(http.NewServeMux), httpserver.Module[*http.ServeMux](httpserver.Config{Addr: anyPort}),
			health.Module(health.Config{Addr: anyPort}), inspect.Module(inspect.Config{Addr: anyPort}),
			pool.Module(pool.Config{}), pool.ModuleFor[Report](pool.Config{}), config.Module(config.Source[struct{ Port int }]{}),
			schedule.Add(schedule.Job{Every: time.Hour}, func(*http.ServeMux, context.Context) error { return nil }),
			instance.Module(instance.Config{File: filepath.Join(t.TempDir(), "lock")}), systemd.Module(systemd.Config{}),
		),
	} {
		if got := warnings(t, opt); got != "" {
			t.Errorf("%s: %s", name, got)
		}
	}
}
