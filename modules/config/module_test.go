package config_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func rewrite(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestReloadMakesAFreshInstanceAndPublishesTheChange(t *testing.T) {
	path := write(t, "a.yaml", "name: one\ncount: 1\nbackup: {port: 1}\nlimits: {a: 1}")
	changes := apptest.Record[config.Changed[settings]]()
	a := apptest.Start(t, changes, config.Module(config.Source[settings]{Defaults: defaults, File: path}))
	live := apptest.Get[*config.Live[settings]](a)

	must(t, live.Reload(t.Context()))
	rewrite(t, path, "name: two\nbackup: {port: 2}\nlimits: {a: 2}")
	must(t, live.Reload(t.Context()))

	events := changes.Events()
	if len(events) != 1 {
		t.Fatalf("%d events for one change", len(events))
	}
	var got []string
	for _, s := range []settings{apptest.Get[settings](a), events[0].Old, events[0].New, live.Get()} {
		got = append(got, fmt.Sprint(s.Name, " ", s.Count, s.Backup.Port, s.Limits))
	}
	if want := "one 1 1 map[a:1], one 1 1 map[a:1], two 0 2 map[a:2], two 0 2 map[a:2]"; strings.Join(got, ", ") != want {
		t.Fatal(got)
	}
}

func TestABadFileKeepsTheOldValues(t *testing.T) {
	path := write(t, "a.yaml", "name: good")
	changes := apptest.Record[config.Changed[settings]]()
	a := apptest.Start(t, changes, config.Module(config.Source[settings]{File: path, Optional: true}))
	live := apptest.Get[*config.Live[settings]](a)

	for text, want := range map[string]string{"name: [": "line 1", "name: bad\nnmx: x": "nmx", "name: bad\nratio: 2": "at most 1"} {
		rewrite(t, path, text)
		testkit.ErrorContains(t, live.Reload(t.Context()), path, want)
	}
	must(t, os.Remove(path))
	testkit.ErrorContains(t, live.Reload(t.Context()), "no such file")
	if live.Get().Name != "good" || len(changes.Events()) > 0 {
		t.Fatal(live.Get(), changes.Events())
	}
}

func TestConcurrentReloadsPublishAnUnbrokenChain(t *testing.T) {
	var loads int64
	changes := apptest.Record[config.Changed[settings]]()
	a := apptest.Start(t, changes, config.Module(config.Source[settings]{
		Defaults: func() settings { loads++; return settings{Count: loads} },
	}))
	live := apptest.Get[*config.Live[settings]](a)
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() {
			if err := live.Reload(t.Context()); err != nil || live.Get().Count < 2 {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for i := range int64(50) {
		if e := changes.Events()[i]; e.Old.Count != i+1 || e.New.Count != i+2 {
			t.Fatalf("event %d goes from %d to %d", i, e.Old.Count, e.New.Count)
		}
	}
}

func TestNoValuesInLogs(t *testing.T) {
	t.Setenv("EBBTEST_REGION", "hush")
	t.Setenv("EBBTEST_REGOIN", "hush")
	path := write(t, "a.yaml", "secret: hush")
	core, logs := observer.New(zap.DebugLevel)
	var live *config.Live[settings]
	a := app.New(app.WithLogger(zap.New(core)), app.Populate(&live),
		config.Module(config.Source[settings]{File: path, EnvPrefix: "EBBTEST"}),
		app.On(func(context.Context, config.Changed[settings]) error { return os.ErrInvalid }))
	must(t, a.Start(t.Context()))
	rewrite(t, path, "secret: hush hush")
	err := live.Reload(t.Context())
	testkit.ErrorContains(t, err, os.ErrInvalid.Error())
	must(t, a.Close(t.Context()))

	text := err.Error()
	for _, entry := range logs.All() {
		text += fmt.Sprintln(entry.Message, entry.ContextMap())
	}
	if strings.Contains(text, "hush") || !strings.Contains(text, "EBBTEST_REGOIN") {
		t.Fatalf("want the misspelt variable's name and no value in:\n%s", text)
	}
}

func TestABadFileFailsTheStart(t *testing.T) {
	path := write(t, "a.yaml", "nmx: x")
	a := app.New(app.WithLogger(zap.NewNop()), app.Supply(path),
		config.ModuleFrom(func(path string) config.Source[settings] { return config.Source[settings]{File: path} }))
	testkit.ErrorContains(t, a.Start(t.Context()), path+": nmx: unknown")
}

func TestAnOverrideIsValidatedAndNeverReloaded(t *testing.T) {
	module := config.Module(config.Source[settings]{File: write(t, "a.yaml", "name: real")})
	live := apptest.Get[*config.Live[settings]](apptest.Start(t, module, app.Override(func() settings { return settings{Name: "test"} })))
	testkit.ErrorContains(t, live.Reload(t.Context()), "app.Override has replaced")
	if got := live.Get().Name; got != "test" {
		t.Error(got)
	}

	a := app.New(app.WithLogger(zap.NewNop()), module, app.Override(func() settings { return settings{Ratio: 2} }))
	testkit.ErrorContains(t, a.Start(t.Context()), "the overriding config_test.settings: ratio must be at most 1")
}

func TestOverrideReadsNoFile(t *testing.T) {
	apptest.Start(t, config.Module(config.Source[settings]{File: "absent.yaml"}), app.Override(func() settings { return settings{} }))
}

func TestAnOverriddenSourceReloads(t *testing.T) {
	path := write(t, "a.yaml", "name: one")
	live := apptest.Get[*config.Live[settings]](apptest.Start(t, config.Module(config.Source[settings]{File: "absent.yaml"}),
		app.Override(func() config.Source[settings] { return config.Source[settings]{File: path} })))
	rewrite(t, path, "name: two")
	must(t, live.Reload(t.Context()))
	if got := live.Get().Name; got != "two" {
		t.Error(got)
	}
}

func TestWiringMistakes(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(
		config.Module(config.Source[*settings]{}),
		config.Module(config.Source[server]{File: "a.ini"}),
		config.ModuleFrom[int, settings](nil),
	), "*config_test.settings is not a struct", "a.ini: the name must end in", "is nil")
}
