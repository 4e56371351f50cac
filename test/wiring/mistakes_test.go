package wiring_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/fx"
	"go.uber.org/zap"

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
	billing "github.com/ebb/ebb/test/wiring/internal/billing/config"
	shipping "github.com/ebb/ebb/test/wiring/internal/shipping/config"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// mistake is a wrong wiring, and the same with the message's advice taken.
type mistake struct {
	title  string
	wrong  app.Option
	mended app.Option
}

var (
	both     = app.Options
	database = app.Provide(NewConfig, OpenDB)
)

func grouped(constructor any, group string, as ...fx.Annotation) app.Option {
	return app.Provide(fx.Annotate(constructor, append(as, fx.ResultTags(`group:"`+group+`"`))...))
}

func TestMissing(t *testing.T) {
	replica := app.Component(OpenReplica, app.Named("replica"))
	golden(t, []mistake{
		{"every mistake at once", app.Module("shop", app.Provide(NewReport, NewMailer), app.Invoke(Migrate)), nil},
		{"a value for a pointer", app.Provide(LoadConfig, OpenDB), app.Provide(LoadConfig, OpenWithCopy)},
		{"a pointer for a value", app.Provide(NewConfig, OpenWithCopy), database},
		{"a pointer to an interface", both(app.Provide(NewSender), app.Invoke(func(*Sender) {})), app.Provide(NewSender, NewMailer)},
		{"an implementation", app.Provide(NewSMTP, NewMailer), both(app.Component(NewSMTP, app.As[Sender]()), app.Provide(NewMailer))},
		{"a supplied implementation", both(app.Supply(&SMTP{}), app.Provide(NewMailer)),
			both(app.Supply(fx.Annotate(&SMTP{}, fx.As(new(Sender)))), app.Provide(NewMailer))},
		{"an implementation by its pointer", both(app.Component(MakeSMTP), app.Provide(NewMailer)), nil},
		{"many implementations", app.Provide(NewSMTP, NewFakeSMTP, NewNil[struct{ *SMTP }], NewNil[struct{ *FakeSMTP }], NewMailer), nil},
		{"only the interface", both(app.Provide(NewSender), app.Invoke(func(*SMTP) {})), app.Provide(NewSender, NewMailer)},
		{"a name that is not asked for", both(app.Provide(NewConfig), replica, app.Invoke(Migrate)), both(app.Provide(NewConfig, NewExport), replica)},
		{"a name that is not given", both(database, app.Provide(NewExport)), both(app.Provide(NewConfig, NewExport), replica)},
		{"another name", both(app.Provide(NewConfig, NewExport), app.Component(OpenReplica, app.Named("reader"))), nil},
		{"private to another module", both(app.Module("config", app.Component(NewConfig, app.Private())), app.Module("storage", app.Provide(OpenDB))),
			app.Module("config", app.Component(NewConfig, app.Private()), app.Provide(OpenDB))},
		{"no hint about what is out of reach", both(app.Module("config", app.Component(LoadConfig, app.Private())), app.Provide(OpenDB)), nil},
		{"the wrong package", app.Provide(shipping.New, OpenBilling), app.Provide(billing.New, OpenBilling)},
		{"the wrong package, inside other types", both(app.Supply(map[string]*shipping.Config{}, &Box[shipping.Config]{}),
			app.Invoke(func(map[string]*billing.Config, *Box[billing.Config]) {})), nil},
		{"several with the type", both(app.Component(NewSMTP, app.As[Sender]()), app.Component(NewSMTP, app.Into[Sender]()), app.Invoke(func(*SMTP) {})), nil},
		{"several with an optional type", both(app.Provide(NewConfig, NewStats), app.Component(OpenDB, app.Into[any]()), app.Component(OpenReplica, app.Into[any]())), nil},
		{"an optional one that is broken", app.Provide(OpenDB, NewStats), app.Provide(NewStats)},
		{"a lazy one is checked", app.Component(OpenDB, app.Lazy()), nil},
		{"DependsOn", app.Component(NewConfig, app.DependsOn[*DB]()), nil},
		{"a context that is not first", app.Provide(NewConfig, NewLateContext), nil},
		{"a built-in type by value", app.Provide(NewCopiedLogger), nil},
		{"a supplied constructor", both(app.Supply(NewConfig), app.Provide(OpenDB)), database},
		{"a pointer from fx", both(app.Fx(fx.Supply(&Config{})), app.Provide(OpenWithCopy)), both(app.Fx(fx.Supply(&Config{})), app.Provide(OpenDB))},
		{"each kind of function", both(
			app.Provide(openLiteral, NewBox[io.Reader]),
			app.Invoke((&Config{}).OpenDB),
			app.Task(func(context.Context, *Report, *Report) error { return nil }),
			app.Listen((*Mailer).OnReport),
			app.Populate(new(*Orders)),
			app.Decorate(NewSender),
		), nil},
	})
}

func TestBundled(t *testing.T) {
	type settings struct{ Port int }
	ping := func(*DB, context.Context) error { return nil }
	server := httpserver.Module[*http.ServeMux](httpserver.Config{})
	workers := pool.Module(pool.Config{})
	golden(t, []mistake{
		{"a missing handler", server, nil},
		{"a handler by its interface", both(server, app.Provide(func() http.Handler { return nil })), nil},
		{"a check and a job, in a module", app.Module("shop", health.Check("db", ping), schedule.Add(schedule.Job{Every: time.Hour}, ping)), nil},
		{"a module twice", both(workers, pool.ModuleFrom(func(*Config) pool.Config { return pool.Config{} }), database), both(workers, workers)},
		{"others twice", both(
			health.Module(health.Config{}), schedule.Module(schedule.Config{}), config.Module(config.Source[settings]{}),
			health.Module(health.Config{}), schedule.Module(schedule.Config{}), config.Module(config.Source[settings]{}),
		), nil},
		{"a module's type from elsewhere too", both(workers, app.Provide(NewNil[pool.Pool])), both(workers, app.Component(NewNil[pool.Pool], app.Named("mine")))},
		{"a module's type from fx too", both(workers, app.Fx(fx.Provide(NewNil[pool.Pool]))), nil},
		{"a pointer to the settings", both(config.Module(config.Source[settings]{}), app.Invoke(func(*settings) {})), nil},
		{"a module's type by an interface", both(workers, app.Invoke(func(submitter) {})),
			both(workers, app.Invoke(func(submitter) {}), app.Provide(func(p *pool.Pool) submitter { return p }))},
		{"a missing module", both(app.Provide(http.NewServeMux), health.Mount[*http.ServeMux]("/"), app.Invoke(
			func(*pool.Pool, pool.For[DB], *httpserver.Server[*http.ServeMux], *config.Live[DB]) {},
			func(*schedule.Scheduler, *inspect.Server, *systemd.Sockets, pool.Config) {},
		)), nil},
	})
}

type submitter interface {
	TrySubmit(pool.Task) error
}

func TestBundledModuleFailsAtTheUsersLine(t *testing.T) {
	err := quiet(instance.Module(instance.Config{File: t.TempDir()})).Start(t.Context())
	testkit.ErrorContains(t, err, "from instance.Module (mistakes_test.go:")
	checkLines(t, err.Error())
}

func TestCollections(t *testing.T) {
	route := fx.As(new(Route))
	member := app.Component(NewHomePage, app.Into[Route]())
	golden(t, []mistake{
		{"a slice for an All", both(member, app.Invoke(func([]Route) {})), both(member, app.Provide(NewRouter))},
		{"a slice for a group", both(grouped(NewHomePage, "routes", route), app.Invoke(func([]Route) {})), nil},
		{"a group under another type", both(grouped(NewHomePage, "routes"), app.Provide(NewMux)), both(grouped(NewHomePage, "routes", route), app.Provide(NewMux))},
		{"a group under another name", both(grouped(NewHomePage, "route", route), app.Provide(NewMux)), nil},
		{"an All under the concrete type", both(app.Component(NewHomePage, app.Into[*HomePage]()), app.Provide(NewRouter)), both(member, app.Provide(NewRouter))},
		{"an All under another interface", both(app.Component(NewHomePage, app.Into[Middleware]()), app.Provide(NewRouter)), nil},
		{"a group read as an All", both(grouped(NewHomePage, "routes", route), app.Provide(NewRouter)), nil},
		{"an All read as a group", both(member, app.Provide(NewMux)), nil},
		{"an All provided whole", both(member, app.Supply(app.All[Route]{})), both(member, app.Decorate(func(app.All[Route]) app.All[Route] { return nil }))},
	})
}

func TestUnrelatedCollectionsAreNoMistake(t *testing.T) {
	type richRoute interface {
		Route
		Sender
	}
	member := app.Component(NewHomePage, app.Into[Route]())
	for name, opt := range map[string]app.Option{
		"one empty, another unread":      both(member, app.Invoke(func(app.All[Sender]) {})),
		"a wider interface":              both(member, app.Invoke(func(app.All[richRoute]) {})),
		"read under one of its two":      both(member, app.Provide(NewRouter), app.Invoke(func(app.All[Middleware]) {})),
		"fx reads the one with its name": both(grouped(NewConfig, "routes"), app.Provide(NewMux), app.Fx(fx.Invoke(fx.Annotate(func([]*Config) {}, fx.ParamTags(`group:"routes"`))))),
	} {
		if err := app.Validate(opt); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestDuplicates(t *testing.T) {
	shared := configModule()
	golden(t, []mistake{
		{"two constructors", both(database, app.Module("reports", app.Provide(OpenReplica))), both(database, app.Component(OpenReplica, app.Named("replica")))},
		{"one constructor in two places", both(database, app.Provide(NewConfig)), nil},
		{"a module made twice", both(configModule(), configModule()), both(shared, shared)},
		{"two results", app.Provide(NewTwoConfigs), nil},
		{"a value and a constructor", both(database, app.Supply(&Config{})), both(database, app.Override(app.Supply(&Config{})))},
		{"two implementations", both(app.Component(NewSMTP, app.As[Sender]()), app.Component(NewFakeSMTP, app.As[Sender]())), nil},
		{"two defaults", both(app.Component(NewSender, app.Default()), app.Component(NewSMTP, app.As[Sender](), app.Default())),
			both(app.Component(NewSender, app.Default()), app.Component(NewSMTP, app.As[Sender]()))},
		{"one inside fx", both(database, app.Fx(fx.Provide(NewConfig))), both(app.Component(NewConfig, app.Default()), app.Provide(OpenDB), app.Fx(fx.Provide(NewConfig)))},
		{"two decorators", both(database, app.Decorate(TraceDB, TraceDB)), both(database, app.Decorate(TraceDB), app.Module("m", app.Decorate(TraceDB)))},
		{"ebb's and fx's own types", app.Provide(events.NewBus, func() fx.DotGraph { return "" }), nil},
	})
}

func TestCycles(t *testing.T) {
	reports := app.Provide(NewReport, NewMailer, NewSender)
	golden(t, []mistake{
		{"two components", app.Module("shop", app.Provide(NewOrders, NewBilling)), nil},
		{"its own type", app.Provide(TraceDB), both(database, app.Decorate(TraceDB))},
		{"DependsOn", both(app.Component(NewConfig, app.DependsOn[*DB]()), app.Provide(OpenDB)), nil},
		{"its own collection", both(app.Provide(NewRouter), app.Component(NewSitemap, app.Into[Route]())), app.Provide(NewRouter, NewSitemap)},
		{"a decorator", both(database, reports, app.Decorate(AuditDB)), both(database, reports, app.Module("audited", app.Decorate(AuditDB), app.Invoke(Migrate)))},
		{"beneath a decorator, with fx", both(app.Provide(NewOrders, NewBilling), app.Decorate(NewNil[Orders]), app.Fx(fx.Options())), nil},
	})
}

func TestReplacements(t *testing.T) {
	mail := both(app.Component(NewSMTP, app.As[Sender]()), app.Provide(NewMailer))
	fake := app.Override(app.Component(NewFakeSMTP, app.As[Sender]()))
	private := func(name string) app.Option { return app.Module(name, app.Component(NewConfig, app.Private())) }
	golden(t, []mistake{
		{"a fake under its own type", both(mail, app.Override(NewFakeSMTP)), both(mail, fake)},
		{"the concrete type is gone", both(mail, fake, app.Invoke(func(*SMTP) {})), both(mail, fake, app.Provide(NewSMTP), app.Invoke(func(*SMTP) {}))},
		{"a default is gone", both(app.Component(NewSMTP, app.As[Sender](), app.Default()), app.Provide(NewSender), app.Invoke(func(*SMTP) {})), nil},
		{"a provider inside fx", both(app.Fx(fx.Provide(NewConfig)), app.Override(NewNil[Config])), both(app.Provide(NewConfig), app.Override(NewNil[Config]))},
		{"several private ones", both(private("a"), private("b"), app.Override(NewNil[Config])), nil},
		{"a member by its interface", both(app.Component(NewSMTP, app.Into[Sender]()), app.Override(NewSender)),
			both(app.Component(NewSMTP, app.Into[Sender]()), app.Override(NewNil[SMTP]))},
		{"only a member", app.Override(app.Component(NewSender, app.Into[Sender]())), nil},
		{"a decorator of an optional value", app.Decorate(func(in OptionalParams) *DB { return in.DB }), nil},
	})
}

func TestComponentOptions(t *testing.T) {
	golden(t, []mistake{
		{"As, not implemented", both(app.Component(NewConfig, app.As[Sender]()), app.Provide(NewMailer)), nil},
		{"As, by the pointer", app.Component(MakeSMTP, app.As[Sender]()), app.Component(NewSMTP, app.As[Sender]())},
		{"As, a pointer to an interface", app.Component(NewSMTP, app.As[*Sender]()), nil},
		{"As, a built-in type", app.Component(NewNil[struct{ fx.Shutdowner }], app.As[fx.Shutdowner]()), nil},
		{"Into, another struct", app.Component(NewSMTP, app.Into[*DB]()), nil},
		{"Supervised, with nothing to run", app.Component(NewConfig, app.Supervised()), nil},
		{"Supervised, by the pointer", app.Component(MakeSMTP, app.Supervised()), app.Component(NewSMTP, app.Supervised())},
		{"contradictions", app.Component(NewSMTP, app.Supervised(), app.First(), app.Lazy()), nil},
		{"Order alone", app.Component(NewSMTP, app.Order(1)), nil},
		{"Default for a member", app.Component(NewSender, app.Into[Sender](), app.Default()), nil},
		{"Named twice", app.Component(fx.Annotate(NewSMTP, fx.ResultTags(`name:"a"`)), app.Named("b")), nil},
		{"bad arguments", app.Component(NewSMTP, app.Named(""), app.CloseWithin(0), app.ComponentOption{}), nil},
	})
}

func TestSignatures(t *testing.T) {
	golden(t, []mistake{
		{"an unexported field, and no more than that", both(app.Provide(OpenHidden), app.Invoke(Migrate)), nil},
		{"a pointer to fx.Out", both(app.Provide(OpenAll), app.Invoke(Migrate)), nil},
		{"In and Out swapped", app.Provide(func(Connections) *DB { return nil }, func() RouteParams { return RouteParams{} }), nil},
		{"an embedded pointer", app.Provide(func() (out struct{ *fx.Out }) { return out }), nil},
		{"bad tags", app.Invoke(
			fx.Annotate(Migrate, fx.ParamTags(`group:"dbs"`)),
			fx.Annotate(Migrate, fx.ParamTags(`optional:"yes"`)),
			fx.Annotate(func([]*DB) {}, fx.ParamTags(`group:"dbs,flatten"`)),
			fx.Annotate(func([]*DB) {}, fx.ParamTags(`group:"dbs" optional:"true"`)),
			fx.Annotate(func([]*DB) {}, fx.ParamTags(`group:"dbs" name:"db"`)),
		), nil},
		{"bad annotations", app.Provide(
			fx.Annotate(NewConfig, fx.As(new(Sender))),
			fx.Annotate(NewConfig, fx.ResultTags(`title:"config"`)),
			fx.Annotated{Group: "configs,flatten", Target: NewConfig},
			fx.Annotated{Name: "all", Target: func() Connections { return Connections{} }},
		), nil},
		{"no result", app.Provide(Migrate), both(database, app.Invoke(Migrate))},
		{"a task's result", app.Task(NewConfig), nil},
		{"a cleanup in the wrong place", app.Provide(NewCleanupFirst), app.Provide(NewCleanupLast)},
		{"an invoke's cleanup", app.Invoke(NewCleanupLast), app.Provide(NewCleanupLast)},
		{"one member for a group", app.Decorate(fx.Annotate(NewConfig, fx.ResultTags(`group:"configs"`))), nil},
	})
}

func TestArguments(t *testing.T) {
	var (
		noFunc   func() *DB
		noConfig *Config
	)
	handler := func(context.Context) error { return nil }
	golden(t, []mistake{
		{"a constructor that was called", app.Provide(NewConfig(), OpenDB), both(app.Supply(NewConfig()), app.Provide(OpenDB))},
		{"one with more results", both(app.Provide(OpenDB(nil)), app.Provide(&SMTP{}, func() {}, io.EOF), app.Invoke(Migrate)), nil},
		{"an annotation inside Provide", app.Provide(NewSMTP, fx.As(new(Sender))), app.Provide(fx.Annotate(NewSMTP, fx.As(new(Sender))))},
		{"a pointer to a context event", app.On(hear[*events.ContextStarted]), app.On(hear[events.ContextStarted])},
		{"a slice", app.Provide([]any{NewConfig}), app.Provide([]any{NewConfig}...)},
		{"nil functions", both(app.Provide(nil, noFunc, fx.Annotate(nil)), app.Component(nil), app.Invoke(nil), app.Task(nil), app.Decorate(nil), app.Override(nil)), nil},
		{"options inside Provide", app.Provide(database, fx.Provide(NewConfig), app.Lazy()), nil},
		{"fx.Private", both(app.Task(fx.Private), app.Decorate(fx.Private)), nil},
		{"Supply", app.Supply(nil, errors.New("no such file"), fx.Annotate(nil)), nil},
		{"Populate", app.Populate(nil, Config{}, noConfig), nil},
		{"listeners", both(app.On[Report](nil), app.Listen[*Mailer, Report](nil), app.Listen((*Mailer).OnReport, events.Async(0))), nil},
		{"signals", both(app.OnSignal(nil, handler), app.OnSignal(os.Kill, handler), app.OnSignal(syscall.SIGHUP, nil), app.ListenSignal[*DB](syscall.SIGHUP, nil)), nil},
	})
}

// These messages are the container's, and need only name the cause.
func TestArgumentsOfSettings(t *testing.T) {
	for want, opt := range map[string]app.Option{
		"is nil":           nil,
		`"db" is nil`:      app.Module("db", nil),
		"app.Module":       app.Module(""),
		"app.Fx":           app.Fx(nil),
		"app.WithLogger":   app.WithLogger(nil),
		"app.StartTimeout": app.StartTimeout(0),
		"app.CloseTimeout": app.CloseTimeout(-1),
		"app.Signals":      app.Signals(nil),
	} {
		testkit.ErrorContains(t, quiet(opt).Start(t.Context()), "1 wiring mistake", want)
	}
	cycle(t, app.Provide(), app.Supply(), app.Invoke(), app.Decorate(), app.Override(), app.Populate(), app.Options(), app.Fx(), app.Module("empty"))
}

func TestFxMistakeIsAddedToTheRest(t *testing.T) {
	err := app.Validate(app.Provide(NewMailer), app.Fx(fx.Invoke(Migrate)))
	testkit.ErrorContains(t, err, "2 wiring mistakes", "NewMailer (shop_test.go:", "Migrate", "*wiring_test.DB")
}

func TestOptionalDependencyOnBrokenFxProvider(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(app.Provide(NewStats), app.Fx(fx.Provide(OpenDB))), "1 wiring mistake", "*wiring_test.Config")
}

// ownLines are left out of the golden files, which would otherwise all change
// with each new case.
var ownLines = regexp.MustCompile(`(mistakes|warnings)_test\.go:\d+`)

// golden compares the messages with the test's file in testdata.
func golden(t *testing.T, mistakes []mistake) {
	t.Helper()
	var text strings.Builder
	for _, m := range mistakes {
		err := app.Validate(m.wrong)
		if err == nil {
			t.Errorf("%s: no mistake was found", m.title)
			continue
		}
		checkLines(t, err.Error())
		fmt.Fprintf(&text, "# %s\n%s\n\n", m.title, err)

		ran := false
		again := quiet(app.Component(func(*zap.Logger) bool { ran = true; return ran }, app.First()), m.wrong).Start(t.Context())
		if ran || again == nil || again.Error() != err.Error() {
			t.Errorf("%s: a constructor ran (%t), or Start said something else:\n%v", m.title, ran, again)
		}
		if m.mended != nil {
			cycle(t, m.mended)
		}
	}
	compare(t, text.String())
}

func compare(t *testing.T, got string) {
	t.Helper()
	got = ownLines.ReplaceAllString(got, "${1}_test.go:N")
	path := filepath.Join("testdata", strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))+".golden")
	if *update {
		testkit.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	testkit.NoError(t, err)
	if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("the messages differ from %s; run go test -update and read the diff:\n%s", path, got)
	}
}

var placed = regexp.MustCompile(`(?:(func in \w+|func literal|\w+\.\w+|\w+) \(|in (app\.\w+) at )(\w+_test\.go):(\d+)`)

// checkLines checks that each place in a message is the line of what it names.
func checkLines(t *testing.T, message string) {
	t.Helper()
	for _, match := range placed.FindAllStringSubmatch(message, -1) {
		source, err := os.ReadFile(match[3])
		testkit.NoError(t, err)
		number, _ := strconv.Atoi(match[4])
		line := strings.Split(string(source), "\n")[number-1]

		name := match[1] + match[2]
		// A method value has no line of its own, and gets that of its option.
		want := `func (\(.*\) )?` + name + `\b|\)\.` + name + `\)`
		if strings.HasPrefix(name, "func ") {
			want = `func\(`
		} else if strings.Contains(name, ".") {
			want = name
		}
		if !regexp.MustCompile(want).MatchString(line) {
			t.Errorf("%q points at %q", match[0], line)
		}
	}
}
