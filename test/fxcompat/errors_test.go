package fxcompat_test

import (
	"errors"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/dig"
	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

func NewDB(*Config) *DB          { return &DB{} }
func NewRepo(*DB) *Repo          { return &Repo{} }
func NewServer(*Repo) *Server    { return &Server{} }
func NewConfig() *Config         { return &Config{} }
func CyclicConfig(*Repo) *Config { return &Config{} }
func BrokenDB() (*DB, error)     { return nil, errBoom }
func PanickingDB() *DB           { panic("no disk") }
func ExitingDB() *DB             { runtime.Goexit(); return nil }
func WrapDB(db *DB) *DB          { return db }
func Migrate(*DB) error          { return errBoom }
func Crash(*Config)              { panic("no disk") }
func Use(*DB)                    {}

func NewLogger(*DB) fxevent.Logger { return fxevent.NopLogger }

var plumbing = regexp.MustCompile(`makeFuncStub|ebb/internal|assembly\.|fxbridge|ebb#|installEventLogger|asm_`)

func noPlumbing(t *testing.T, err error) {
	t.Helper()
	if err != nil && plumbing.MatchString(err.Error()) {
		t.Errorf("the error shows plumbing:\n%v", err)
	}
}

func TestMistakesAreNamedBeforeAnyConstructorRuns(t *testing.T) {
	const needsConfig = "NewDB (errors_test.go:20) needs *fxcompat_test.Config, which nothing provides"
	for name, c := range map[string]struct {
		option app.Option
		want   string
	}{
		"missing":                    {app.Fx(fx.Provide(NewDB), fx.Invoke(Use)), needsConfig},
		"missing behind ebb's":       {app.Options(app.Fx(fx.Provide(NewDB)), app.Provide(NewRepo, NewServer)), needsConfig},
		"missing in an annotated":    {app.Fx(fx.Provide(fx.Annotate(NewDB, fx.ParamTags(""))), fx.Invoke(Use)), needsConfig},
		"missing behind a logger":    {app.Fx(fx.Provide(NewDB), fx.WithLogger(NewLogger)), needsConfig},
		"missing in a decorator":     {app.Fx(fx.Supply(&DB{}), fx.Decorate(NewDB), fx.Invoke(Use)), needsConfig},
		"missing in fx.Populate":     {app.Fx(fx.Populate(new(*DB))), "the fx option at errors_test.go:"},
		"missing for ebb's":          {app.Options(app.Fx(fx.Provide(NewConfig)), app.Provide(NewRepo)), "NewRepo (errors_test.go:21) needs *fxcompat_test.DB"},
		"private":                    {app.Fx(fx.Module("conf", fx.Provide(NewConfig, fx.Private)), fx.Provide(NewDB), fx.Invoke(Use)), `private to fx.Module("conf")`},
		"cycle":                      {app.Fx(fx.Provide(NewDB, NewRepo, CyclicConfig)), "cycle detected"},
		"cycle through ebb's":        {app.Options(app.Fx(fx.Provide(NewDB, CyclicConfig)), app.Provide(NewRepo)), "cycle detected"},
		"cycle in a module":          {app.Fx(fx.Module("m", fx.Provide(NewDB, NewRepo, CyclicConfig, fx.Private), fx.Invoke(Use))), "cycle detected"},
		"duplicate":                  {app.Fx(fx.Provide(NewConfig, NewConfig)), "already provided"},
		"duplicate supply":           {app.Fx(fx.Supply(&DB{}, &DB{})), "DB is provided by both the fx option at errors_test.go:"},
		"duplicate of ebb's":         {app.Options(app.Fx(fx.Provide(NewConfig)), app.Provide(NewConfig)), "NewConfig"},
		"two decorators":             {app.Options(app.Fx(fx.Supply(&DB{}), fx.Decorate(WrapDB)), app.Decorate(WrapDB)), "already decorated"},
		"not a function":             {app.Fx(fx.Invoke(7)), "non-function"},
		"nil constructor":            {app.Fx(fx.Provide(nil)), "got nil"},
		"nil option":                 {app.Fx(fx.Module("m", nil)), "is nil"},
		"nil logger":                 {app.Fx(fx.WithLogger(nil)), "got nil"},
		"logger of the wrong type":   {app.Fx(fx.WithLogger(NewConfig)), "must return an fxevent.Logger"},
		"provided logger":            {app.Fx(fx.Provide(NewLogger)), "with fx.WithLogger"},
		"app.Override of fx's":       {app.Options(app.Fx(fx.Provide(NewConfig)), app.Override(NewConfig)), "fx.Replace"},
		"bad annotation":             {app.Fx(fx.Provide(fx.Annotate(NewDB, fx.ParamTags("bad")))), "tag key is invalid"},
		"fx.Error":                   {app.Fx(fx.Module("m", fx.Error(errBoom))), "boom"},
		"fx.StopTimeout in a module": {app.Fx(fx.Module("m", fx.StopTimeout(1))), "should be passed to top-level App"},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			earliest := app.Fx(fx.Module("earliest",
				fx.WithLogger(func() fxevent.Logger { j.Add("logger"); return fxevent.NopLogger }),
				fx.Invoke(func() { j.Add("invoke") }),
			))
			for _, err := range []error{cycle(earliest, c.option), app.Validate(earliest, c.option)} {
				testkit.ErrorContains(t, err, "1 wiring mistake", c.want)
				noPlumbing(t, err)
			}
			j.Expect(t)
		})
	}
}

func TestMissingTypeIsSaidOnce(t *testing.T) {
	const notHere = ", which ebb does not give inside app.Fx\n    move the function to app.Provide or app.Invoke"
	for ending, fn := range map[string]any{
		"*zap.Logger" + notHere + ", or provide a logger of your own": func(*zap.Logger) {},
		"*app.App" + notHere:              func(*app.App) {},
		"*events.Bus" + notHere:           func(*events.Bus) {},
		"events.Publisher[int]" + notHere: func(*Repo, events.Publisher[int]) {},
		"Config, which nothing provides\n    did you mean *fxcompat_test.Config?": func(Config) {},
	} {
		err := app.Validate(app.Fx(fx.Provide(NewConfig, fx.Private), fx.Invoke(fn)))
		if err == nil || !strings.HasSuffix(err.Error(), ending) || strings.Contains(err.Error(), "missing type") {
			t.Errorf("got %v, want it to end with %s", err, ending)
		}
	}
}

func TestEbbsMistakesAndFxsAreReportedTogether(t *testing.T) {
	err := cycle(app.Provide(NewServer), app.Fx(fx.Provide(NewDB), fx.Invoke(Use)))
	testkit.ErrorContains(t, err, "2 wiring mistakes", "NewServer", "NewDB")
}

func TestUnusedProviderMayLackAnInput(t *testing.T) {
	testkit.NoError(t, cycle(app.Fx(fx.Provide(NewDB))))
}

func TestFailureNamesItsFunctionAndClosesTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		option app.Option
		want   []string
	}{
		"constructor":        {app.Fx(fx.Provide(BrokenDB), fx.Invoke(Use)), []string{"build *fxcompat_test.DB from", "BrokenDB(): boom"}},
		"in a module":        {app.Fx(fx.Module("m", fx.Provide(BrokenDB)), fx.Invoke(Use)), []string{`BrokenDB() (module "m"): boom`}},
		"behind ebb's":       {app.Options(app.Fx(fx.Provide(BrokenDB)), app.Provide(NewRepo)), []string{"BrokenDB(): boom"}},
		"ebb's behind fx's":  {app.Options(app.Provide(BrokenDB), app.Fx(fx.Invoke(Use))), []string{"BrokenDB", "boom"}},
		"behind a logger":    {app.Fx(fx.Provide(BrokenDB), fx.WithLogger(NewLogger)), []string{"BrokenDB(): boom"}},
		"invoke":             {app.Fx(fx.Provide(NewConfig, NewDB), fx.Invoke(Migrate)), []string{"invoke ", "Migrate(): boom"}},
		"panic":              {app.Fx(fx.Provide(PanickingDB), fx.Invoke(Use)), []string{"PanickingDB(): panic: no disk"}},
		"panic in an invoke": {app.Fx(fx.Provide(NewConfig), fx.Invoke(Crash)), []string{"Crash(): panic: no disk"}},
		"Goexit":             {app.Fx(fx.Provide(ExitingDB), fx.Invoke(Use)), []string{"ExitingDB(): its goroutine"}},
		"recovered by fx":    {app.Fx(fx.RecoverFromPanics(), fx.Provide(PanickingDB), fx.Invoke(Use)), []string{"PanickingDB(): panic: no disk"}},
		"ebb's, recovered":   {app.Options(app.Fx(fx.RecoverFromPanics()), app.Provide(PanickingDB)), []string{"PanickingDB", "panic: no disk"}},
	} {
		t.Run(name, func(t *testing.T) {
			var j journal
			first := app.Component(func() (int, func()) { return 0, j.cleanup("first") }, app.First())
			if name == "behind a logger" { // which comes earlier still
				j.Add("close first")
			}
			err := cycle(first, c.option)
			testkit.ErrorContains(t, err, c.want...)
			noPlumbing(t, err)
			j.Expect(t, "close first")
		})
	}
}

func TestErrorsKeepTheirIdentity(t *testing.T) {
	for _, option := range []fx.Option{fx.Error(errBoom), fx.Provide(BrokenDB)} {
		if err := cycle(app.Fx(option, fx.Invoke(Use))); !errors.Is(err, errBoom) {
			t.Errorf("%v: got %v", option, err)
		}
	}
	if err := cycle(app.Fx(fx.RecoverFromPanics(), fx.Provide(PanickingDB), fx.Invoke(Use))); !errors.As(err, new(dig.PanicError)) {
		t.Errorf("got %v, want a dig.PanicError", err)
	}
}

type errorHook []error

func (h *errorHook) HandleError(err error) { *h = append(*h, err) }

func TestErrorHookFiresWhereFxFiresIt(t *testing.T) {
	for name, option := range map[string]fx.Option{
		"no failure":      fx.Invoke(NewConfig),
		"missing":         fx.Options(fx.Provide(NewDB), fx.Invoke(Use)),
		"constructor":     fx.Options(fx.Provide(BrokenDB), fx.Invoke(Use)),
		"invoke":          fx.Options(fx.Supply(&DB{}), fx.Invoke(Migrate)),
		"recovered panic": fx.Options(fx.RecoverFromPanics(), fx.Provide(PanickingDB), fx.Invoke(Use)),
		"duplicate":       fx.Provide(NewConfig, NewConfig),
		"fx.Error":        fx.Error(errBoom),
		"logger":          fx.Options(fx.Provide(BrokenDB), fx.WithLogger(NewLogger)),
		"start":           fx.Invoke(func(lc fx.Lifecycle) { lc.Append(fx.StartHook(fail)) }),
	} {
		t.Run(name, func(t *testing.T) {
			var got, want errorHook
			_ = fx.New(fx.Logger(&printer{}), fx.Module("m", fx.ErrorHook(&want)), option).Start(t.Context())
			_ = cycle(app.Supply(1), app.Fx(fx.Module("m", fx.ErrorHook(&got)), option))
			if len(got) != len(want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			for i := range want {
				_, gotErr := fx.VisualizeError(got[i])
				_, wantErr := fx.VisualizeError(want[i])
				if got[i].Error() != want[i].Error() || (gotErr == nil) != (wantErr == nil) {
					t.Errorf("got %v (%v), want %v (%v)", got[i], gotErr, want[i], wantErr)
				}
			}
		})
	}
}
