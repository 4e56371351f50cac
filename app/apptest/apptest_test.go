package apptest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeTest keeps what a test would have been told.
type fakeTest struct {
	testing.TB
	log, failures strings.Builder
	cleanups      []func()
}

func (*fakeTest) Helper()             {}
func (f *fakeTest) Output() io.Writer { return &f.log }
func (f *fakeTest) Cleanup(fn func()) { f.cleanups = append(f.cleanups, fn) }

func (f *fakeTest) Errorf(format string, args ...any) { fmt.Fprintf(&f.failures, format+"\n", args...) }

func (f *fakeTest) Fatalf(format string, args ...any) {
	f.Errorf(format, args...)
	runtime.Goexit()
}

func (f *fakeTest) end() {
	for _, cleanup := range slices.Backward(f.cleanups) {
		cleanup()
	}
}

func run(test func(testing.TB)) *fakeTest {
	f := &fakeTest{}
	var running sync.WaitGroup
	running.Go(func() {
		defer f.end()
		test(f)
	})
	running.Wait()
	return f
}

type closer func() error

func (c closer) Close() error { return c() }

func closing(fn func() error) app.Option { return app.Provide(func() closer { return fn }) }

func TestFailuresReachTheTest(t *testing.T) {
	unflushed := closing(func() error { return errors.New("unflushed") })
	for name, c := range map[string]struct {
		test func(testing.TB)
		want string
	}{
		"a wiring mistake": {func(t testing.TB) { apptest.Start(t, app.Provide(NewShop)); panic("went on") }, "NewShop (example_test.go:"},
		"a constructor":    {func(t testing.TB) { apptest.Start(t, Module); panic("went on") }, "no bank in a test"},
		"a close":          {func(t testing.TB) { apptest.Start(t, unflushed) }, "unflushed"},
		"an early close":   {func(t testing.TB) { _ = apptest.Start(t, unflushed).Close(context.Background()) }, "unflushed"},
		"a task": {func(t testing.TB) {
			_ = apptest.Start(t, app.Task(func() error { return errors.New("no input") })).Wait()
		}, "no input"},
		"a logger's Fatal": {func(t testing.TB) {
			_ = apptest.Start(t, app.Task(func(log *zap.Logger) { log.Fatal("corrupt") })).Wait()
		}, "corrupt"},
		"an absent component": {func(t testing.TB) { apptest.Get[*Shop](apptest.Start(t)); panic("went on") }, "*apptest_test.Shop"},
		"a value for a pointer": {func(t testing.TB) {
			apptest.Get[FakeBank](apptest.Start(t, app.Supply(&FakeBank{})))
		}, "write apptest.Get[*apptest_test.FakeBank]"},
		"a pointer for a value": {func(t testing.TB) { apptest.Get[*int](apptest.Start(t, app.Supply(1))) }, "write apptest.Get[int]"},
		"too few events":        {func(t testing.TB) { apptest.Record[int]().Wait(t, 2, time.Millisecond); panic("went on") }, "0 of 2 events of type int in 1ms"},
		"an unbuilt component": {func(t testing.TB) {
			apptest.Get[*Bank](apptest.Start(t, app.Component(NewBank, app.Lazy())))
		}, "app.Populate"},
	} {
		if got := run(c.test).failures.String(); strings.Count(got, "apptest:") != 1 || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want one failure with %q", name, got, c.want)
		}
	}
}

func TestFailureIsPrintedOnce(t *testing.T) {
	for text, opt := range map[string]app.Option{
		"which nothing provides": app.Provide(NewShop),
		"unflushed":              closing(func() error { return errors.New("unflushed") }),
	} {
		f := run(func(t testing.TB) { apptest.Start(t, opt) })
		if all := f.log.String() + f.failures.String(); strings.Count(all, text) != 1 {
			t.Errorf("want %q once in:\n%s", text, all)
		}
	}
}

func TestWaitInRealTime(t *testing.T) {
	heard := apptest.Record[int]()
	apptest.Start(t, heard, app.Task(func(ctx context.Context, numbers events.Publisher[int]) error {
		return errors.Join(numbers.Publish(ctx, 1), numbers.Publish(ctx, 2))
	}))
	if got := heard.Wait(t, 2, time.Minute); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("got %v", got)
	}
}

func TestWaitGivesUpInVirtualTime(t *testing.T) {
	ticks := apptest.Record[Tick]() // outside the bubble
	synctest.Test(t, func(t *testing.T) {
		apptest.Start(t, app.Component(NewClock, app.Supervised()), ticks)
		f := run(func(t testing.TB) { ticks.Wait(t, 5, 150*time.Minute) })
		if got := f.failures.String(); !strings.Contains(got, "got 2 of 5") {
			t.Errorf("got %q", got)
		}
	})
}

func TestClosesInTheCleanupAndLogsUntilThen(t *testing.T) {
	var (
		log    *zap.Logger
		closed int
	)
	f := run(func(tb testing.TB) {
		apptest.Start(tb, app.Module("shop", app.Populate(&log)), closing(func() error { closed++; log.Info("goodbye"); return nil }))
		if closed != 0 {
			t.Error("closed before the cleanup")
		}
	})
	log.Info("too late")
	if got := f.log.String(); closed != 1 || f.failures.Len() > 0 || !strings.Contains(got, "shop\tgoodbye") || strings.Contains(got, "too late") {
		t.Errorf("closed %d times, failed with %q and logged %q", closed, f.failures.String(), got)
	}
}

func TestHungCloserFailsTheTestInVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		f := run(func(t testing.TB) { apptest.Start(t, closing(func() error { <-release; return nil })) })
		if got := f.failures.String(); !strings.Contains(got, "given up on") {
			t.Errorf("got %q", got)
		}
	})
}

func TestGet(t *testing.T) {
	type (
		decorated string
		hidden    string
		shadowed  string
	)
	a := apptest.Start(t,
		app.Supply(decorated("plain"), shadowed("public")),
		app.Decorate(func(d decorated) decorated { return d + ", decorated" }),
		app.Module("m", app.Supply(hidden("hidden"), shadowed("private"), fx.Private)),
		app.Component(func() *FakeBank { return &FakeBank{} }, app.As[Payments](), app.Into[Payments]()),
		app.Provide(func() io.Closer { return nil }),
	)
	got := fmt.Sprint([]any{
		apptest.Get[decorated](a), apptest.Get[hidden](a), apptest.Get[shadowed](a), apptest.Get[io.Closer](a),
		apptest.Get[Payments](a) == apptest.Get[*FakeBank](a),
	})
	if want := "[plain, decorated hidden public <nil> true]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRecordHearsTheLifeCycle(t *testing.T) {
	all := apptest.Record[any]()
	run(func(t testing.TB) { apptest.Start(t, all) })
	var got []string
	for _, event := range all.Events() {
		got = append(got, fmt.Sprintf("%T", event))
	}
	if want := []string{"events.ContextRefreshed", "events.ContextStarted", "events.ContextClosed"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParallelApplicationsShareNothing(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			var numbers events.Publisher[int]
			heard := apptest.Record[int]()
			apptest.Start(t, Module, app.Override(func() Payments { return &FakeBank{} }), heard, app.Populate(&numbers))
			if err := numbers.Publish(t.Context(), i); err != nil || !slices.Equal(heard.Events(), []int{i}) {
				t.Errorf("got %v and %v", heard.Events(), err)
			}
		})
	}
}

// os/signal starts a goroutine, for good, at the first request for a signal.
func TestNoSignalIsTouched(t *testing.T) {
	apptest.Start(t, app.OnSignal(os.Interrupt, func(context.Context) error { return nil }))
	var stacks strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil || strings.Contains(stacks.String(), "os/signal") {
		t.Errorf("got %v and:\n%s", err, &stacks)
	}
}
