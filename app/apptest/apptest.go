// Package apptest starts an application in one line of a test.
//
// The application logs to the test and is closed in the test's cleanup. It
// touches no signals and shares nothing with others, so it works under
// t.Parallel and inside a testing/synctest bubble. To replace a component, pass
// [app.Override].
package apptest

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/buffer"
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
	encoder := toldOnce{zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())}
	logger := zap.New(zapcore.NewCore(encoder, zapcore.AddSync(out), zap.InfoLevel))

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
	t := reflect.TypeFor[T]()
	value, ok := a.hook.Value(t)
	if !ok {
		a.t.Fatalf("apptest: no component of type %v was built; %s", t, a.hint(t))
		return component
	}
	reflect.ValueOf(&component).Elem().Set(value)
	return component
}

// hint says what to do about a type that was not built.
func (a *App) hint(t reflect.Type) string {
	twin := reflect.PointerTo(t)
	if t.Kind() == reflect.Pointer {
		twin = t.Elem()
	}
	if _, ok := a.hook.Value(twin); ok {
		return fmt.Sprintf("there is a %v, so write apptest.Get[%[1]v]", twin)
	}
	return "for a named, lazy or fx-provided value, use app.Populate"
}

// toldOnce leaves the error out of the application's last line, because the
// test is about to fail with it.
type toldOnce struct{ zapcore.Encoder }

func (e toldOnce) EncodeEntry(entry zapcore.Entry, fields []zapcore.Field) (*buffer.Buffer, error) {
	if entry.LoggerName == "ebb" && (entry.Message == "failed to start" || entry.Message == "closed with an error") {
		fields = slices.DeleteFunc(slices.Clone(fields), func(f zapcore.Field) bool { return f.Type == zapcore.ErrorType })
	}
	return e.Encoder.EncodeEntry(entry, fields)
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
