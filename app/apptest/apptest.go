// Package apptest starts an application in one line of a test.
//
// The application logs to the test and is closed in the test's cleanup. It
// touches no signals and shares nothing with others, so it works under
// t.Parallel and inside a testing/synctest bubble. To replace a component, pass
// [app.Override].
package apptest

import (
	"context"
	"io"
	"reflect"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testhook"
)

// App is a started application.
type App struct {
	*app.App

	t    testing.TB
	hook testhook.Hook
}

// Start builds and starts an application, and ends the test if that fails. The
// test's cleanup closes it, and an error from that close fails the test, even
// if the test has closed it first; use [app.New] to test for such an error. A
// logger's Fatal closes the application but does not exit the process.
func Start(t testing.TB, opts ...app.Option) *App {
	t.Helper()
	out := &testOutput{to: t.Output()}
	t.Cleanup(out.end)
	logger := zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.AddSync(out), zap.InfoLevel))

	a := &App{App: app.New(app.WithLogger(logger), app.Options(opts...)), t: t}
	if err := a.Start(testhook.With(context.Background(), &a.hook)); err != nil {
		t.Fatalf("apptest: the application did not start: %v", err)
	}
	t.Cleanup(func() {
		if err := a.Close(context.Background()); err != nil {
			t.Errorf("apptest: the application did not close cleanly: %v", err)
		}
	})
	return a
}

// Get returns the component of type T, as a function outside any module would
// get it, or else the only private one. It ends the test if none was built. For
// a named, lazy or fx-provided value, use [app.Populate].
func Get[T any](a *App) (component T) {
	a.t.Helper()
	value, ok := a.hook.Value(reflect.TypeFor[T]())
	if !ok {
		a.t.Fatalf("apptest: no component of type %v was built; for a named, lazy or fx-provided value, use app.Populate", reflect.TypeFor[T]())
		return component
	}
	reflect.ValueOf(&component).Elem().Set(value)
	return component
}

// testOutput drops what a step that was given up on logs after the test has
// ended, when writing to the test would panic.
type testOutput struct {
	mu sync.Mutex // guards to
	to io.Writer
}

func (o *testOutput) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.to.Write(line)
}

func (o *testOutput) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.to = io.Discard
}
