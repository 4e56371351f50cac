package inspect_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/inspect"
	"github.com/ebb/ebb/modules/internal/servingtest"
)

type (
	db     struct{ timed }
	index  struct{ timed }
	mailer struct{ timed }
	server struct{ timed }
)

func seconds(n int) timed { return timed{time.Duration(n) * time.Second} }

// In this application the slowest component, the mailer, holds nothing up.
var uneven = app.Options(
	app.Provide(func(context.Context) *db { time.Sleep(time.Second); return &db{seconds(2)} }),
	app.Provide(func(*db) *index { return &index{seconds(3)} }),
	app.Provide(func() *mailer { return &mailer{seconds(4)} }),
	app.Component(func() *server { return &server{seconds(1)} }, app.InPhase(lifecycle.PhaseLate)),
)

// expectPath checks the steps of a critical path that took any time.
func expectPath(t *testing.T, path []exportedStep, want ...string) {
	t.Helper()
	var got []string
	for _, s := range path {
		if subject, _, _ := strings.Cut(strings.TrimPrefix(s.Subject, "*inspect_test."), " "); s.TookMs > 0 {
			got = append(got, fmt.Sprint(s.Action, " ", subject, " ", s.TookMs/1000))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the path %q, want %q", got, want)
	}
}

func TestCriticalPathAccountsForTheWholeTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := servingtest.New(t, uneven, app.On(func(context.Context, events.ContextEvent) error { time.Sleep(time.Second); return nil }))
		for name, takes := range map[string]time.Duration{"quick": time.Second, "slow": 2 * time.Second} {
			_, err := a.AddShutdownHook(name, func(context.Context) error { time.Sleep(takes); return nil })
			testkit.NoError(t, err)
		}
		testkit.NoError(t, a.Start(t.Context()))
		testkit.NoError(t, a.Close(t.Context()))

		e := decode(t, export(t, a.Graph(), inspect.JSON))
		expectPath(t, e.Start.CriticalPath,
			"build db 1", "deliver ContextRefreshed to func 1", "start db 2", "start index 3", "start server 1", "deliver ContextStarted to func 1")
		expectPath(t, e.Close.CriticalPath,
			"deliver ContextClosed to func 1", "shutdown hook slow 2", "close server 1", "close index 3", "close db 2")
		if e.Start.TookMs != 9000 || e.Close.TookMs != 9000 {
			t.Errorf("took %v ms and %v ms", e.Start.TookMs, e.Close.TookMs)
		}
	})
}

func TestCriticalPathEndsAtWhatIsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := servingtest.New(t, uneven, app.Fx(fx.Invoke(func(*db) { time.Sleep(2 * time.Second) })))
		started := servingtest.Async(func() error { return a.Start(t.Context()) })
		time.Sleep(2 * time.Second)
		path := decode(t, export(t, a.Graph(), inspect.JSON)).Start.CriticalPath
		if last := path[len(path)-1]; last.Action != "invoke" || last.TookMs != 1000 {
			t.Errorf("the path is %+v", path)
		}
		testkit.NoError(t, <-started)

		a.Shutdown(nil)
		time.Sleep(5500 * time.Millisecond)
		expectPath(t, decode(t, export(t, a.Graph(), inspect.JSON)).Close.CriticalPath, "close server 1", "close index 3", "close db 1.5")
		expectText(t, export(t, a.Graph(), inspect.Text), "Closing for 5.5s of 25s", "Waiting for\n└─    1.5s stop *inspect_test.db")
	})
}

func TestManyShortStepsAreShownUnlessOneDwarfsThem(t *testing.T) {
	for longest, want := range map[time.Duration]int{time.Second: 201, time.Hour: 1} {
		synctest.Test(t, func(t *testing.T) {
			opts := []app.Option{app.StartTimeout(2 * time.Hour), app.Provide(func() int { time.Sleep(longest); return 0 })}
			for i := range 200 {
				opts = append(opts, app.Component(func() int { time.Sleep(time.Second); return 0 }, app.Named(fmt.Sprint(i))))
			}
			a := servingtest.New(t, opts...)
			testkit.NoError(t, a.Start(t.Context()))
			if got := strings.Count(export(t, a.Graph(), inspect.Text), "s build int"); got != want {
				t.Errorf("beside a step of %v, %d are shown, not %d", longest, got, want)
			}
		})
	}
}

func TestStopIsShownUntilTheNextStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := servingtest.New(t, uneven)
		testkit.NoError(t, a.Start(t.Context()))
		testkit.NoError(t, a.Stop(t.Context()))
		expectText(t, export(t, a.Graph(), inspect.HTML), "Started in 7s", "Stopped in 6s")

		testkit.NoError(t, a.Start(t.Context()))
		expectText(t, export(t, a.Graph(), inspect.HTML), "Started in 6s", "Will close within 25s")
		expectPath(t, decode(t, export(t, a.Graph(), inspect.JSON)).Start.CriticalPath, "start db 2", "start index 3", "start server 1")
	})
}
