package httpserver_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

type server = *httpserver.Server[http.HandlerFunc]

func serve(cfg httpserver.Config) app.Option {
	return app.Options(app.Supply(hello), httpserver.Module[http.HandlerFunc](cfg))
}

func TestTwoServersReportTheirRealAddresses(t *testing.T) {
	type settings struct{ Addr string }
	core, logs := observer.New(zap.InfoLevel)
	a := apptest.Start(t,
		app.WithLogger(zap.New(core)),
		serve(httpserver.Config{Addr: st.AnyPort}),
		app.Supply(settings{st.AnyPort}),
		app.Provide(http.NewServeMux),
		httpserver.ModuleFrom[*http.ServeMux](func(s settings) httpserver.Config { return httpserver.Config{Addr: s.Addr} }),
	)
	first, second := apptest.Get[server](a).Addr(), apptest.Get[*httpserver.Server[*http.ServeMux]](a).Addr()
	st.Get(first, "/").Want(t, http.StatusOK, "hello")
	st.Get(second, "/").Want(t, http.StatusNotFound, "404 page not found\n")
	for _, addr := range []net.Addr{first, second} {
		if logs.FilterMessage("listening").FilterField(zap.String("addr", addr.String())).Len() != 1 {
			t.Errorf("%s was not logged once: %v", addr, logs.All())
		}
	}
}

func TestTakenPortFailsTheStart(t *testing.T) {
	taken := st.Listen(t).Addr().String()
	err := st.New(t, serve(httpserver.Config{Addr: taken})).Start(t.Context())
	if testkit.ErrorContains(t, err, taken); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("%v is not EADDRINUSE", err)
	}
}

func TestWiringMistakes(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(httpserver.Module[*http.ServeMux](httpserver.Config{})), "*http.ServeMux")
	testkit.ErrorContains(t, app.Validate(httpserver.ModuleFrom[http.Handler, int](nil)), "is nil")
}

func TestStartsLastAndDrainsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s server
		var answered atomic.Bool
		pipes := st.NewPipes()
		unrelated := &st.Hooks{
			OnStart: func() {
				time.Sleep(time.Second)
				if s.Addr() != nil {
					t.Error("the server started before an unrelated component")
				}
			},
			OnStop: func() {
				if !answered.Load() {
					t.Error("an unrelated component stopped during the drain")
				}
			},
		}
		a := apptest.Start(t,
			app.Provide(func() *st.Hooks { return unrelated }),
			app.Supply(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(3 * time.Second)
				fmt.Fprint(w, r.Context().Err())
				answered.Store(true)
			})),
			httpserver.Module[http.HandlerFunc](httpserver.Config{Listener: pipes}),
			app.Populate(&s),
		)
		reply := st.Async(func() st.Reply { return pipes.Get("/") })
		synctest.Wait()
		testkit.NoError(t, a.Close(t.Context()))
		(<-reply).Want(t, http.StatusOK, "<nil>")
	})
}

func TestDependencyClosesAfterACutHandlerHasReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var returned, closedAfter atomic.Bool
		pipes := st.NewPipes()
		a := st.New(t,
			app.Provide(
				func() *st.Closer { return &st.Closer{OnClose: func() { closedAfter.Store(returned.Load()) }} },
				func(*st.Closer) http.HandlerFunc {
					return func(_ http.ResponseWriter, r *http.Request) {
						<-r.Context().Done()
						time.Sleep(900 * time.Millisecond)
						returned.Store(true)
					}
				}),
			httpserver.Module[http.HandlerFunc](httpserver.Config{Listener: pipes}),
		)
		testkit.NoError(t, a.Start(t.Context()))
		go pipes.Get("/")
		synctest.Wait()
		testkit.ErrorContains(t, a.Close(t.Context()), "cut 1 connection")
		if !closedAfter.Load() {
			t.Error("the dependency closed under its handler, or not at all")
		}
	})
}

func TestDeadListenerClosesTheApplication(t *testing.T) {
	ln := st.Listen(t)
	a := st.New(t, serve(httpserver.Config{Listener: ln}))
	testkit.NoError(t, a.Start(t.Context()))
	testkit.NoError(t, ln.Close())
	err := a.Wait()
	if testkit.ErrorContains(t, err, ln.Addr().String()); !errors.Is(err, net.ErrClosed) || app.ExitCode(err) != 1 {
		t.Errorf("closed with %v and exit code %d", err, app.ExitCode(err))
	}
}

func TestGivenListenerIsClosedIfTheServerNeverStarts(t *testing.T) {
	pipes := st.NewPipes()
	a := st.New(t, serve(httpserver.Config{Listener: pipes}),
		app.On(func(context.Context, events.ContextRefreshed) error { return errors.New("refused") }))
	testkit.ErrorContains(t, a.Start(t.Context()), "refused")
	if _, err := pipes.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Accept returned %v", err)
	}
}

func TestStartAfterStop(t *testing.T) {
	a := apptest.Start(t, serve(httpserver.Config{Addr: st.AnyPort}))
	testkit.NoError(t, a.Stop(t.Context()))
	testkit.NoError(t, a.Start(t.Context()))
	st.Get(apptest.Get[server](a).Addr(), "/").Want(t, http.StatusOK, "hello")

	given := st.New(t, serve(httpserver.Config{Listener: st.Listen(t)}))
	testkit.NoError(t, given.Start(t.Context()))
	testkit.NoError(t, given.Stop(t.Context()))
	testkit.ErrorContains(t, given.Start(t.Context()), "the given listener")
}

func TestResponsesEndKeepAliveOnceClosingBegins(t *testing.T) {
	var s server
	closes := func() bool {
		reply := st.Read(http.Get("http://" + s.Addr().String())) //nolint:bodyclose // Read closes it
		reply.Want(t, http.StatusOK, "hello")
		return reply.Close
	}
	var whileClosing bool
	a := apptest.Start(t, serve(httpserver.Config{Addr: st.AnyPort}), app.Populate(&s),
		app.On(func(context.Context, events.ContextClosed) error { whileClosing = closes(); return nil }))
	before := closes()
	testkit.NoError(t, a.Close(t.Context()))
	if before || !whileClosing {
		t.Errorf("Connection: close before closing: %v; while closing: %v", before, whileClosing)
	}
}

func TestAHandlersPanicIsLoggedAsAnError(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	var errorLog *log.Logger
	s := httpserver.New(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("no") }),
		httpserver.Config{Addr: st.AnyPort, Configure: func(s *http.Server) { errorLog = s.ErrorLog }}, zap.New(core))
	testkit.NoError(t, s.Start(t.Context()))
	st.Get(s.Addr(), "/")
	testkit.NoError(t, s.Stop(t.Context()))
	errorLog.Print("http: TLS handshake error")
	if got := logs.All(); len(got) != 2 || got[0].Level != zap.ErrorLevel || got[1].Level != zap.WarnLevel {
		t.Errorf("want an error and a warning, got %v", got)
	}
}
