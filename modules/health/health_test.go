package health_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ok          = http.StatusOK
	unavailable = http.StatusServiceUnavailable
)

var page = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "page") })

// inBubble runs test in virtual time, outside Kubernetes, with a listener for the admin server.
func inBubble(t *testing.T, test func(t *testing.T, admin *st.Pipes)) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	synctest.Test(t, func(t *testing.T) { test(t, st.NewPipes()) })
}

func TestProbesAndMountsAnswerThroughoutTheLifeCycle(t *testing.T) {
	type early struct{ *st.Hooks }
	inBubble(t, func(t *testing.T, admin *st.Pipes) {
		probes := make(chan struct{}, 10)
		expect := func(readyz string) func() {
			return func() {
				time.Sleep(time.Second) // whatever is not waiting for this step goes ahead
				admin.Get("/livez").Want(t, ok, "ok\n")
				admin.Get("/readyz").Want(t, unavailable, readyz)
				admin.Get("/inspect").Want(t, ok, "page")
				probes <- struct{}{}
			}
		}
		a := apptest.Start(t,
			app.Provide(
				func() *st.Hooks { return &st.Hooks{OnStart: expect("starting\n"), OnStop: expect("closing\n")} },
				func() *st.Closer {
					return &st.Closer{OnClose: func() { time.Sleep(5 * time.Second); expect("closing\n")() }}
				}),
			app.Component(func() early { return early{&st.Hooks{OnStop: expect("closing\n")}} }, app.InPhase(lifecycle.PhaseEarly)),
			app.On(func(context.Context, events.ContextStarted) error { expect("starting\n")(); return nil }),
			app.On(func(context.Context, events.ContextClosed) error { expect("closing\n")(); return nil }, events.Order(-1000)),
			app.Supply(page),
			health.Module(health.Config{Listener: admin}),
			health.Mount[http.HandlerFunc]("GET /"),
			// Checking a component must not drag the admin server into its phase.
			health.Check("hooks", func(*st.Hooks, context.Context) error { return nil }),
		)
		admin.Get("/readyz").Want(t, ok, "ok\nhooks: ok\n")
		testkit.NoError(t, a.Close(t.Context()))
		if len(probes) != 6 {
			t.Errorf("probed at %d points, want 6", len(probes))
		}
		if admin.Get("/livez").Err == nil {
			t.Error("the admin server outlived the application")
		}
	})
}

func TestDrainDelay(t *testing.T) {
	for name, tc := range map[string]struct {
		kubernetes  string
		delay, want time.Duration
	}{
		"is none by default":      {},
		"is 5 s under Kubernetes": {kubernetes: "set", want: 5 * time.Second},
		"can be stated":           {kubernetes: "set", delay: 2 * time.Second, want: 2 * time.Second},
		"can be turned off":       {kubernetes: "set", delay: -1},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, admin *st.Pipes) {
				t.Setenv("KUBERNETES_SERVICE_HOST", tc.kubernetes)
				api := st.NewPipes()
				a := apptest.Start(t,
					app.Supply(page),
					httpserver.Module[http.HandlerFunc](httpserver.Config{Listener: api}),
					health.Module(health.Config{Listener: admin, DrainDelay: tc.delay}),
				)
				began, closed := time.Now(), st.Close(a.App)
				if tc.want > 0 {
					synctest.Wait()
					admin.Get("/readyz").Want(t, unavailable, "closing\n")
					time.Sleep(tc.want - time.Millisecond)
					api.Get("/").Want(t, ok, "page")
				}
				testkit.NoError(t, <-closed)
				if took := time.Since(began); took != tc.want {
					t.Errorf("closing took %v, want %v", took, tc.want)
				}
			})
		})
	}
}

func TestDrainDelayLeavesMostOfTheBudgetToTheClosers(t *testing.T) {
	inBubble(t, func(t *testing.T, admin *st.Pipes) {
		a := apptest.Start(t, app.CloseTimeout(30*time.Second), health.Module(health.Config{Listener: admin, DrainDelay: time.Hour}))
		began := time.Now()
		testkit.NoError(t, a.Close(t.Context()))
		if took := time.Since(began); took < 10*time.Second || took > 15*time.Second {
			t.Errorf("closing took %v, want between a third and a half of the budget", took)
		}
	})
}

func TestNoDrainDelayIfNeverReady(t *testing.T) {
	for name, failure := range map[string]app.Option{
		"a component fails": app.Provide(func() *st.Hooks { return &st.Hooks{OnStart: func() { panic("refused") }} }),
		"a listener fails":  app.On(func(context.Context, events.ContextStarted) error { return errors.New("refused") }),
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, admin *st.Pipes) {
				began := time.Now()
				a := st.New(t, failure, health.Module(health.Config{Listener: admin, DrainDelay: time.Second}))
				testkit.ErrorContains(t, a.Start(t.Context()), "refused")
				if took := time.Since(began); took != 0 {
					t.Errorf("failing took %v", took)
				}
			})
		})
	}
}

func TestUnreadyWhileStoppingAndReadyAfterANewStart(t *testing.T) {
	type settings struct{ Admin string }
	var server *health.Server
	want := "stopped\n"
	a := apptest.Start(t,
		app.Supply(settings{st.AnyPort}),
		health.ModuleFrom(func(s settings) health.Config { return health.Config{Addr: s.Admin, DrainDelay: -1} }),
		app.Populate(&server),
		app.Component(func() *st.Hooks {
			return &st.Hooks{OnStop: func() { st.Get(server.Addr(), "/readyz").Want(t, unavailable, want) }}
		}, app.InPhase(lifecycle.PhaseLate)),
	)
	testkit.NoError(t, a.Stop(t.Context()))
	want = "closing\n"
	testkit.NoError(t, a.Start(t.Context()))
	st.Get(server.Addr(), "/readyz").Want(t, ok, "ok\n")
}

func TestMistakes(t *testing.T) {
	module, mount := health.Module(health.Config{Addr: st.AnyPort}), health.Mount[http.HandlerFunc]
	for want, opt := range map[string]app.Option{
		"address already in use":   health.Module(health.Config{Addr: st.Listen(t).Addr().String()}),
		"CheckTimeout is negative": health.Module(health.Config{Addr: st.AnyPort, CheckTimeout: -1}),
		"function is nil":          health.ModuleFrom[int](nil),
		"a name and a function":    health.Check[int]("nothing", nil),
		"*health.Server":           mount("/without-the-module"),
		`Mount("no-slash")`:        app.Options(module, mount("no-slash")),
		"conflicts":                app.Options(module, mount("/twice"), mount("/twice")),
		"belongs to a probe":       app.Options(module, mount("GET /readyz")),
	} {
		testkit.ErrorContains(t, st.New(t, app.Supply(page), opt).Start(t.Context()), want)
	}
}
