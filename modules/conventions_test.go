// Package modules_test checks what all the modules have in common.
package modules_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/grpcserver"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/inspect"
	"github.com/ebb/ebb/modules/instance"
	st "github.com/ebb/ebb/modules/internal/servingtest"
	"github.com/ebb/ebb/modules/pool"
	"github.com/ebb/ebb/modules/schedule"
	"github.com/ebb/ebb/modules/systemd"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// service stands for a gRPC server.
type service struct{}

func (service) Serve(ln net.Listener) error { _, err := ln.Accept(); return err }
func (service) GracefulStop()               {}
func (service) Stop()                       {}

// refuses checks a module's two forms, given as Module and ModuleFrom[C].
func refuses[C any](t *testing.T, given func(C) app.Option, from func(func(C) C) app.Option, bad map[string]C) {
	t.Helper()
	rest := app.Supply(http.NewServeMux(), service{})
	for want, cfg := range bad {
		testkit.ErrorContains(t, app.Validate(rest, given(cfg)), want)

		started := &st.Hooks{OnStart: func() { t.Errorf("%s: something started", want) }}
		a := st.New(t, rest, app.Provide(func() *st.Hooks { return started }), app.Supply(cfg), from(func(c C) C { return c }))
		testkit.ErrorContains(t, a.Start(t.Context()), want)
	}
}

func TestBadSettingsAreWiringMistakesOrFailTheBuild(t *testing.T) {
	refuses(t, pool.Module, pool.ModuleFrom, map[string]pool.Config{"Workers:-1": {Workers: -1}})
	refuses(t, pool.ModuleFor[int], pool.ModuleForFrom[int], map[string]pool.Config{"cannot exceed": {Queue: 1 << 30}})
	refuses(t, httpserver.Module[*http.ServeMux], httpserver.ModuleFrom[*http.ServeMux], map[string]httpserver.Config{
		"both CertFile and KeyFile": {CertFile: "cert.pem"},
		"no certificate":            {TLS: new(tls.Config)},
		"missing port":              {Addr: "8080"},
		"invalid port":              {Addr: "127.0.0.1:80800"},
	})
	refuses(t, grpcserver.Module[service], grpcserver.ModuleFrom[service], map[string]grpcserver.Config{"grpcserver: Addr": {Addr: "50051"}})
	refuses(t, health.Module, health.ModuleFrom, map[string]health.Config{
		"CheckTimeout is negative": {CheckTimeout: -1},
		"health: Addr":             {Addr: "8081"},
	})
	refuses(t, inspect.Module, inspect.ModuleFrom, map[string]inspect.Config{
		"File is empty": {FileOnly: true},
		"inspect: Addr": {Addr: "8082"},
	})
	refuses(t, instance.Module, instance.ModuleFrom, map[string]instance.Config{"not a port": {Port: -1}})
	refuses(t, schedule.Module, schedule.ModuleFrom, map[string]schedule.Config{"TimeZone": {TimeZone: "Nowhere/Land"}})
	refuses(t, systemd.Module, systemd.ModuleFrom, map[string]systemd.Config{"is negative": {WatchdogInterval: -1}})

	for pattern, want := range map[string]string{"metrics": "missing /", "": "invalid pattern", "GET /livez": "belongs to a probe"} {
		testkit.ErrorContains(t, app.Validate(health.Module(health.Config{}), app.Provide(http.NewServeMux), health.Mount[*http.ServeMux](pattern)), want)
	}
}

func TestRefusedSettingsLeaveNoListenerOpen(t *testing.T) {
	ln := st.Listen(t)
	a := st.New(t, app.Provide(http.NewServeMux), httpserver.ModuleFrom[*http.ServeMux](func(*http.ServeMux) httpserver.Config {
		return httpserver.Config{Listener: ln, KeyFile: "key.pem"}
	}))
	testkit.ErrorContains(t, a.Start(t.Context()), "both CertFile and KeyFile")
	testkit.ErrorContains(t, ln.Close(), net.ErrClosed.Error())
}

// A Close that waited would hold the close up until it failed for lack of time.
func TestCloseWithAModulesContextOnlyAsks(t *testing.T) {
	closer := app.Provide(func(a *app.App) http.HandlerFunc {
		return func(_ http.ResponseWriter, r *http.Request) {
			if err := a.Close(r.Context()); err != nil {
				t.Error(err)
			}
		}
	})
	request := func(a *apptest.App) { st.Get(apptest.Get[*httpserver.Server[http.HandlerFunc]](a).Addr(), "/") }
	admin := func(path string) func(*apptest.App) {
		return func(a *apptest.App) { st.Get(apptest.Get[*health.Server](a).Addr(), path) }
	}
	ownBase := func(s *http.Server) {
		s.BaseContext = func(net.Listener) context.Context { return context.Background() }
	}
	probes := health.Module(health.Config{Addr: st.AnyPort, CheckTimeout: time.Hour, DrainDelay: -1})
	// Without its cancellation, so that only the mark can end the wait.
	closeApp := func(a *app.App, ctx context.Context) error { return a.Close(context.WithoutCancel(ctx)) }

	for name, c := range map[string]struct {
		option  app.Option
		trigger func(*apptest.App)
	}{
		"task": {pool.Module(pool.Config{}), func(a *apptest.App) {
			testkit.NoError(t, apptest.Get[*pool.Pool](a).TrySubmit(func(ctx context.Context) error { return closeApp(a.App, ctx) }))
		}},
		"job":                        {schedule.Add(schedule.Job{Every: 20 * time.Millisecond}, closeApp), func(*apptest.App) {}},
		"last run":                   {schedule.Add(schedule.Job{Every: time.Hour, RunOnClose: true}, closeApp), func(a *apptest.App) { a.Shutdown(nil) }},
		"check":                      {app.Options(probes, health.Check("closer", closeApp)), admin("/readyz")},
		"mounted":                    {app.Options(probes, health.Mount[http.HandlerFunc]("/close")), admin("/close")},
		"request":                    {httpserver.Module[http.HandlerFunc](httpserver.Config{Addr: st.AnyPort}), request},
		"request with a BaseContext": {httpserver.Module[http.HandlerFunc](httpserver.Config{Addr: st.AnyPort, Configure: ownBase}), request},
		"stream": {app.Options(app.Supply(service{}), grpcserver.Module[service](grpcserver.Config{Addr: st.AnyPort})), func(a *apptest.App) {
			ctx, cancel := apptest.Get[*grpcserver.Drain[service]](a).Context(context.Background())
			defer cancel()
			returned := make(chan struct{})
			_, err := a.AddShutdownHook("await the stream", func(context.Context) error { <-returned; return nil })
			testkit.NoError(t, err)
			testkit.NoError(t, closeApp(a.App, ctx))
			close(returned)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			a := apptest.Start(t, closer, c.option)
			c.trigger(a)
			testkit.NoError(t, a.Wait())
		})
	}
}
