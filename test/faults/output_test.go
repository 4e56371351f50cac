//go:build unix

package faults

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

func messages(lines []logLine) (all []string) {
	for _, line := range lines {
		all = append(all, line.Msg)
	}
	return all
}

func TestCleanRunLogsThreeLinesOfJSONToAFile(t *testing.T) {
	t.Parallel()
	var path string
	c := spawn(t, plot{}.main, func(cmd *exec.Cmd) {
		path = filepath.Join(t.TempDir(), "log")
		file, err := os.Create(path)
		testkit.NoError(t, err)
		t.Cleanup(func() { file.Close() })
		cmd.Stdout, cmd.Stderr = file, file
	})
	terminate(c)
	o := c.exits(0)
	text, err := os.ReadFile(path)
	testkit.NoError(t, err)
	o.stderr = string(text)

	closedCleanly(o)
	o.closedBecause("signal: terminated")
	if got := messages(o.log()); !slices.Equal(got, []string{"started", "closing", "closed"}) {
		t.Errorf("logged %q", got)
	}
	if started := o.logged("started"); started.Components != 4 || started.Took == "" {
		t.Errorf("logged %+v", started)
	}
}

// onTerminal runs a world in a session whose terminal is its only output, and
// returns all that the terminal showed.
func onTerminal(t *testing.T, p plot, code int, act func(terminal *os.File)) string {
	t.Helper()
	var terminal, device *os.File
	c := spawn(t, p.main, func(cmd *exec.Cmd) {
		var err error
		terminal, device, err = pty.Open()
		testkit.NoError(t, err)
		cmd.Stdout, cmd.Stderr = device, device
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	})
	device.Close()
	defer terminal.Close()
	c.await("running")
	act(terminal)
	shown, _ := io.ReadAll(terminal) // which ends in an error when the child has gone
	c.exits(code).closedAll()
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	ctrlC := func(terminal *os.File) { _, _ = terminal.Write([]byte{3}) }
	t.Run("shows text, and its refusal to sync is no error", func(t *testing.T) {
		t.Parallel()
		const head = `\d\d:\d\d:\d\d\.\d{3}  INFO  ebb  `
		want := regexp.MustCompile(`^` + head + `started  .*\n(\^C)?` + head + `closing  .*interrupt.*\n` + head + `closed  .*\n$`)
		if shown := onTerminal(t, plot{}, 0, ctrlC); !want.MatchString(shown) {
			t.Errorf("the terminal shows\n%s", shown)
		}
	})
	t.Run("shows a stack on lines of its own", func(t *testing.T) {
		t.Parallel()
		shown := onTerminal(t, plot{site: inStop, fault: panics}, 1, ctrlC)
		testkit.ErrorContains(t, textError(shown), "ERROR  ebb  closed with an error", "panic: "+plantedText+"\n", "\n\t")
	})
	t.Run("is written to by the user's logger", func(t *testing.T) {
		t.Parallel()
		testkit.ErrorContains(t, textError(onTerminal(t, plot{}.with(app.WithLogger(stderrLogger(zap.InfoLevel))), 0, ctrlC)), `"closed"`)
	})
	t.Run("is closed", func(t *testing.T) {
		t.Parallel()
		onTerminal(t, plot{}, 0, func(terminal *os.File) { terminal.Close() })
	})
}

func stderrLogger(level zapcore.Level) *zap.Logger { return loggerTo(zapcore.Lock(os.Stderr), level) }

// loggerTo returns a logger of the user's own, in the format of the default.
func loggerTo(out zapcore.WriteSyncer, level zapcore.Level) *zap.Logger {
	config := zap.NewProductionEncoderConfig()
	config.EncodeDuration = zapcore.StringDurationEncoder
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(config), out, level))
}

// fullPipe gives the child an output that takes nothing more.
func fullPipe(t *testing.T) func(*exec.Cmd) {
	return func(cmd *exec.Cmd) {
		_, w := pipe(t)
		raw, err := w.SyscallConn()
		testkit.NoError(t, err)
		testkit.NoError(t, raw.Write(func(fd uintptr) bool {
			// The pipe does not block until it is handed to the child.
			for _, size := range []int{4096, 1} {
				for err = nil; err == nil; {
					_, err = syscall.Write(int(fd), make([]byte, size))
				}
			}
			return true
		}))
		cmd.Stdout, cmd.Stderr = w, w
	}
}

// consoleOnceStarted leaves out the events of building, which fx itself would
// wait on before there is anything to close.
type consoleOnceStarted struct{ started atomic.Bool }

func (c *consoleOnceStarted) LogEvent(event fxevent.Event) {
	if _, ok := event.(*fxevent.Started); ok || c.started.Load() {
		c.started.Store(true)
		(&fxevent.ConsoleLogger{W: os.Stderr}).LogEvent(event)
	}
}

func TestFullPipeDoesNotHoldUpTheClose(t *testing.T) {
	t.Parallel()
	chatter := func(_ context.Context, w *world) error {
		for range 1000 {
			w.log.Load().Info("still here")
		}
		return w.log.Load().Sync()
	}
	users := app.WithLogger(stderrLogger(zap.DebugLevel))
	fxConsole := app.Fx(fx.WithLogger(func() fxevent.Logger { return &consoleOnceStarted{} }))
	for name, test := range map[string]struct {
		plot
		code int
	}{
		"ebb's lines":                         {plot: plot{}},
		"ebb's lines in a user's logger":      {plot: plot{}.with(users)},
		"fx's events":                         {plot: plot{fx: true}.with(fxConsole)},
		"a closer's lines":                    {plot: plot{site: inStop, fault: chatter}},
		"a closer's lines in a user's logger": {plot: plot{site: inStop, fault: chatter}.with(users)},
		"a loop that is stuck in a line":      {plot: plot{site: inRun, fault: chatter}},
		"the report of a failure":             {plot: plot{site: inStop, fault: panics}, code: 1},
		"the last words":                      {plot: plot{site: inStop, fault: panics}.with(app.WithLogger(zap.NewNop())), code: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// No budget comes to the rescue: a held-up close outlasts the test.
			c := spawn(t, test.with(app.CloseTimeout(10*patience)).main, fullPipe(t))
			terminate(c)
			c.exits(test.code).closedAll()
		})
	}
	fatal := plot{site: inTask, fault: logsFatal}
	for name, p := range map[string]plot{"a Fatal": fatal, "a Fatal in a user's logger": fatal.with(users)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spawn(t, p.main, fullPipe(t)).exits(1).closedAll()
		})
	}
}

func TestEachStepIsLoggedAtDebugLevel(t *testing.T) {
	t.Parallel()
	c := spawn(t, plot{}.with(app.WithLogger(stderrLogger(zap.DebugLevel))).main)
	terminate(c)
	o := c.exits(0)
	log := o.log()
	for _, name := range []string{"U", "A", "B", "C"} {
		for _, step := range []string{"build", "start", "stop", "dispose"} {
			if n := len(slices.DeleteFunc(slices.Clone(log), func(l logLine) bool {
				return l.Level != "debug" || l.Msg != step || !strings.HasPrefix(l.Component, "*faults."+name) || l.Took == ""
			})); n != 1 {
				t.Errorf("%s %s was logged %d times", step, name, n)
			}
		}
	}
	o.logged("shutdown hook")
	o.logged("deliver ContextClosed to")
}

func TestFailureIsSeenWhenTheLoggerDiscardsIt(t *testing.T) {
	t.Parallel()
	o := spawn(t, plot{site: inStart, fault: fails}.with(app.WithLogger(zap.NewNop())).main).exits(1)
	if strings.Count(o.stderr, "\n") != 1 {
		t.Error("want one line")
	}
	testkit.ErrorContains(t, textError(o.stderr), "start *faults.B", plantedText)
}

// sink is a logger's output, whose methods a test supplies.
type sink struct {
	write func()
	sync  func() error
}

func (s sink) Write(line []byte) (int, error) {
	s.write()
	return len(line), nil
}

func (s sink) Sync() error { return s.sync() }

func (s sink) option() app.Option { return app.WithLogger(loggerTo(s, zap.DebugLevel)) }

func TestBrokenLoggerCostsNoCloser(t *testing.T) {
	t.Parallel()
	nothing, synced := func() {}, func() error { return nil }
	for name, test := range map[string]struct {
		sink
		code   int
		stderr string
	}{
		"that panics":       {sink: sink{func() { panic(plantedText) }, synced}},
		"that hangs":        {sink: sink{hang, synced}},
		"whose Sync fails":  {sink{nothing, func() error { return errPlanted }}, 1, "flush the logger: " + plantedText},
		"whose Sync panics": {sink{nothing, func() error { panic(plantedText) }}, 1, "flush the logger: panic: " + plantedText},
		"whose Sync hangs":  {sink{nothing, func() error { hang(); return nil }}, 1, "flush the logger: timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := spawn(t, plot{}.with(test.option()).main)
			terminate(c)
			o := c.exits(test.code)
			o.closedAll()
			if !strings.HasPrefix(o.stderr, test.stderr) || test.stderr == "" && o.stderr != "" {
				t.Errorf("want %q on stderr", test.stderr)
			}
		})
	}
}

func TestBufferedLoggerIsFlushedLast(t *testing.T) {
	t.Parallel()
	c := spawn(t, func() {
		buffered := &zapcore.BufferedWriteSyncer{WS: os.Stderr, FlushInterval: time.Hour}
		plot{site: inDispose, fault: func(_ context.Context, w *world) error {
			w.log.Load().Info("goodbye")
			return nil
		}}.with(app.WithLogger(loggerTo(buffered, zap.InfoLevel))).main()
	})
	terminate(c)
	if got := messages(c.exits(0).log()); !slices.Equal(got, []string{"started", "closing", "goodbye", "closed"}) {
		t.Errorf("logged %q", got)
	}
}
