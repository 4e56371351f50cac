package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/inspect"
	"github.com/ebb/ebb/modules/instance"
	"github.com/ebb/ebb/modules/internal/servingtest"
	"github.com/ebb/ebb/modules/schedule"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.NoError(t, err)
	t.Cleanup(func() { ln.Close() })
	return ln
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	testkit.NoError(t, err)
	return string(text)
}

func TestPageIsUpFromTheBuildToTheEndOfTheClose(t *testing.T) {
	ln := listen(t)
	var seen testkit.Journal
	look := func() {
		e := decode(t, get(t, "http://"+ln.Addr().String()+"?format=json"))
		for _, w := range e.Waiting {
			e.State += " " + w.Action
		}
		seen.Add(e.State)
	}
	a := apptest.Start(t,
		app.Provide(func() (*servingtest.Hooks, func()) {
			look()
			return &servingtest.Hooks{OnStart: look, OnStop: look}, look
		}),
		app.Supply(ln),
		inspect.ModuleFrom(func(ln *net.TCPListener) inspect.Config { return inspect.Config{Listener: ln} }),
	)
	look()
	testkit.NoError(t, a.Stop(t.Context()))
	look()
	testkit.NoError(t, a.Close(t.Context()))
	seen.Expect(t, "starting build", "starting start", "running", "stopping stop", "stopped", "closing dispose")

	if _, err := ln.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after the close, Accept gave %v", err)
	}
}

func TestFileShowsTheEndedClose(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "exit.html")
	a := apptest.Start(t, inspect.Module(inspect.Config{File: file, FileOnly: true}), app.Provide(func() *db { return &db{} }))
	if addr := apptest.Get[*inspect.Server](a).Addr(); addr != nil {
		t.Errorf("serving on %v", addr)
	}
	testkit.NoError(t, a.Close(t.Context()))

	page := read(t, file)
	expectText(t, page, "Closed in", "2 closed", "Timeline of the close", "*inspect_test.db")
	if strings.Contains(page, "<body data-live") || strings.Contains(page, "Waiting for") {
		t.Errorf("the page is not final:\n%s", page)
	}
	if files, _ := os.ReadDir(filepath.Dir(file)); len(files) != 1 {
		t.Errorf("left %v", files)
	}
}

func TestFileAfterAFailedStart(t *testing.T) {
	errRefused := errors.New("refused")
	failsToBuild := func() (*db, error) { return nil, errRefused }
	failsToStart := func(lc fx.Lifecycle) *db {
		lc.Append(fx.StartHook(func() error { return errRefused }))
		return nil
	}
	waitsToStart := func(lc fx.Lifecycle, a *app.App) *db {
		lc.Append(fx.StartHook(func(ctx context.Context) error { a.Shutdown(errRefused); <-ctx.Done(); return ctx.Err() }))
		return nil
	}
	for name, constructor := range map[string]any{"build": failsToBuild, "start": failsToStart, "wait": waitsToStart} {
		run := func(t *testing.T, opts ...app.ComponentOption) (page string) {
			file := filepath.Join(t.TempDir(), "exit.html")
			testkit.NoError(t, os.WriteFile(file, []byte("earlier"), 0o600))
			a := servingtest.New(t, inspect.Module(inspect.Config{File: file, FileOnly: true}), app.Component(constructor, opts...), app.Supply(0))
			testkit.ErrorContains(t, a.Start(t.Context()), "refused")
			return read(t, file)
		}
		t.Run(name+" of an ordinary component", func(t *testing.T) { expectText(t, run(t), "Failed to start after", "refused") })
		t.Run(name+" of a First component", func(t *testing.T) {
			if run(t, app.First()) != "earlier" {
				t.Error("the file was replaced")
			}
		})
	}
}

func TestSecondCopyIsRefusedByTheLockAndChangesNothing(t *testing.T) {
	dir := t.TempDir()
	file, lock := filepath.Join(dir, "exit.html"), instance.Module(instance.Config{File: filepath.Join(dir, "lock")})
	first := apptest.Start(t, inspect.Module(inspect.Config{Addr: "127.0.0.1:0", File: file}), lock)
	addr := apptest.Get[*inspect.Server](first).Addr().String()

	err := servingtest.New(t, inspect.Module(inspect.Config{Addr: addr, File: file}), lock).Start(t.Context())
	if err == nil || strings.Contains(err.Error(), addr) {
		t.Errorf("the second copy got %v", err)
	}
	if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file: %v", err)
	}
}

func TestBadSettingsFailTheStart(t *testing.T) {
	taken := listen(t).Addr().String()
	for want, option := range map[string]app.Option{
		taken:                inspect.Module(inspect.Config{Addr: taken}),
		"File is empty":      inspect.Module(inspect.Config{FileOnly: true}),
		"not a regular file": inspect.Module(inspect.Config{FileOnly: true, File: t.TempDir()}),
		"function is nil":    inspect.ModuleFrom[int](nil),
	} {
		testkit.ErrorContains(t, servingtest.New(t, option).Start(t.Context()), want)
	}
}

func TestUnwritableFileFailsTheClose(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "folder")
	a := servingtest.New(t, inspect.Module(inspect.Config{File: filepath.Join(folder, "exit.html"), FileOnly: true}))
	testkit.NoError(t, errors.Join(a.Start(t.Context()), os.WriteFile(folder, nil, 0o600)))
	testkit.ErrorContains(t, a.Close(t.Context()), "saving the page to "+folder)
}

func TestHandlerOnTheAdminAddress(t *testing.T) {
	a := apptest.Start(t,
		health.Module(health.Config{Addr: "127.0.0.1:0"}),
		app.Provide(inspect.NewHandler), health.Mount[*inspect.Handler]("/inspect"),
	)
	page := get(t, "http://"+apptest.Get[*health.Server](a).Addr().String()+"/inspect")
	expectText(t, page, "<body data-live", "*health.Server", `href="?format=json"`)
}

func TestHandlerAnswers(t *testing.T) {
	handler := inspect.NewHandler(app.New(uneven))
	for _, c := range []struct {
		method, target    string
		status            int
		contentType, body string
	}{
		{"GET", "/", http.StatusOK, "text/html", "Not started"},
		{"GET", "/any/path?format=json", http.StatusOK, "application/json", `"state": "new"`},
		{"GET", "/?format=dot", http.StatusOK, "text/plain", "n1 -> n0"},
		{"GET", "/?format=png", http.StatusBadRequest, "text/plain", "use html, text, json, dot or mermaid"},
		{"POST", "/", http.StatusMethodNotAllowed, "text/plain", "only GET and HEAD"},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(c.method, c.target, nil))
		if w.Code != c.status || !strings.HasPrefix(w.Header().Get("Content-Type"), c.contentType) {
			t.Errorf("%s %s: %d %v", c.method, c.target, w.Code, w.Header())
		}
		expectText(t, w.Body.String(), c.body)
	}
}

func TestTheCountIsTheLogsAndJobsAndChecksHaveNames(t *testing.T) {
	started := apptest.Record[events.ContextStarted]()
	nothing := func(*db, context.Context) error { return nil }
	a := apptest.Start(t, started,
		app.Provide(func() *db { return &db{} }), app.Supply("supplied"), app.Invoke(func(*db) {}),
		app.Component(func() float64 { return 0 }, app.Lazy()),
		app.Decorate(func(s string) string { return s }),
		app.Fx(fx.Provide(func() int { return 0 }), fx.Invoke(
			func(int) {},
			func(lc fx.Lifecycle) { lc.Append(fx.StartHook(func() {})) },
			func(lc fx.Lifecycle) { lc.Append(fx.StopHook(func() {})) },
		)),
		health.Module(health.Config{Addr: servingtest.AnyPort}),
		health.Check("main, \"primary\" `db`", nothing), health.Check("twice", nothing), health.Check("twice", nothing),
		schedule.Add(schedule.Job{Name: "nightly", Cron: "@daily"}, nothing))
	text := export(t, a.Graph(), inspect.Text)
	for _, want := range []string{fmt.Sprintf(", %d components\n", started.Events()[0].Components), "primary", "twice", "nightly"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
