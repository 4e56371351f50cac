//go:build unix

package systemd_test

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	st "github.com/ebb/ebb/modules/internal/servingtest"
	"github.com/ebb/ebb/modules/systemd"
)

func TestMain(m *testing.M) {
	if names, ok := os.LookupEnv(childEnv); ok {
		activatedMain(names)
	}
	// The tests may themselves be running under systemd, which must not hear them.
	for _, name := range []string{"NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "LISTEN_FDS"} {
		_ = os.Unsetenv(name)
	}
	goleak.VerifyTestMain(m)
}

// manager plays systemd's notification socket.
type manager struct {
	t    *testing.T
	conn *net.UnixConn
}

func newManager(t *testing.T) manager {
	dir, err := os.MkdirTemp("", "sd") // t.TempDir is too long for a socket's name
	testkit.NoError(t, err)
	addr := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(dir, "notify")}
	conn, err := net.ListenUnixgram(addr.Net, addr)
	testkit.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(); _ = os.RemoveAll(dir) })
	t.Setenv("NOTIFY_SOCKET", addr.Name)
	return manager{t, conn}
}

func (m manager) next() string {
	buf := make([]byte, 256)
	n, err := m.conn.Read(buf)
	if err != nil {
		m.t.Error(err)
		return ""
	}
	return string(buf[:n])
}

// want checks the messages since the last call. It sends an empty one to mark their end.
func (m manager) want(when string, want ...string) {
	m.t.Helper()
	if _, err := m.conn.WriteTo(nil, m.conn.LocalAddr()); err != nil {
		m.t.Error(err)
		return
	}
	var got []string
	for message := m.next(); message != ""; message = m.next() {
		got = append(got, message)
	}
	if !slices.Equal(got, want) {
		m.t.Errorf("%s: heard %q, want %q", when, got, want)
	}
}

func TestReadyAfterTheStartAndStoppingBeforeTheClose(t *testing.T) {
	m := newManager(t)
	a := apptest.Start(t,
		systemd.Module(systemd.Config{}),
		app.On(func(context.Context, events.ContextStarted) error { m.want("starting"); return nil }),
		app.On(func(context.Context, events.ContextClosed) error { m.want("closing", "STOPPING=1"); return nil }),
	)
	m.want("started", "READY=1")
	testkit.NoError(t, a.Close(t.Context()))
	m.want("closed")
}

func TestFailedStartIsNeverReady(t *testing.T) {
	for name, failure := range map[string]app.Option{
		"a component fails": app.Provide(func() *st.Hooks { return &st.Hooks{OnStart: func() { panic("refused") }} }),
		"a listener fails":  app.On(func(context.Context, events.ContextStarted) error { return errors.New("refused") }),
	} {
		t.Run(name, func(t *testing.T) {
			m := newManager(t)
			testkit.ErrorContains(t, st.New(t, systemd.Module(systemd.Config{}), failure).Start(t.Context()), "refused")
			m.want("failed", "STOPPING=1")
		})
	}
}

func TestWatchdogIsFedUntilEverythingElseHasClosed(t *testing.T) {
	const ping = "WATCHDOG=1"
	for stated, interval := range map[time.Duration]time.Duration{0: 2 * time.Second, time.Second: time.Second} {
		m := newManager(t)
		t.Setenv("WATCHDOG_USEC", "4000000")
		t.Setenv("WATCHDOG_PID", strconv.Itoa(os.Getpid()))
		synctest.Test(t, func(t *testing.T) {
			pass := func(intervals time.Duration) { time.Sleep(intervals*interval + time.Millisecond) }
			a := apptest.Start(t,
				app.Supply(stated),
				systemd.ModuleFrom(func(d time.Duration) systemd.Config { return systemd.Config{WatchdogInterval: d} }),
				app.Provide(func() *st.Closer { return &st.Closer{OnClose: func() { pass(2) }} }),
			)
			pass(3)
			m.want("running", "READY=1", ping, ping, ping)
			testkit.NoError(t, a.Stop(t.Context()))
			pass(1)
			m.want("stopped", ping)
			testkit.NoError(t, a.Close(t.Context()))
			pass(3)
			m.want("closed", "STOPPING=1", ping, ping)
		})
	}
}

func TestWatchdogOfAnotherProcessIsNotFed(t *testing.T) {
	m := newManager(t)
	t.Setenv("WATCHDOG_USEC", "4000000")
	t.Setenv("WATCHDOG_PID", strconv.Itoa(os.Getpid()+1))
	synctest.Test(t, func(t *testing.T) {
		apptest.Start(t, systemd.Module(systemd.Config{}))
		time.Sleep(10 * time.Second)
		m.want("running", "READY=1")
	})
}

func TestMistakes(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(systemd.ModuleFrom[int](nil)), "function is nil")
	for want, tc := range map[string]struct {
		usec     string
		interval time.Duration
	}{
		"WATCHDOG_USEC":  {usec: "soon"},
		"is negative":    {interval: -1},
		"more than half": {"4000000", 3 * time.Second},
	} {
		t.Setenv("WATCHDOG_USEC", tc.usec)
		testkit.ErrorContains(t, st.New(t, systemd.Module(systemd.Config{WatchdogInterval: tc.interval})).Start(t.Context()), want)
	}
}

// warnings starts and closes an application, and returns how many warnings it logged.
func warnings(t *testing.T, opts ...app.Option) int {
	core, logs := observer.New(zap.WarnLevel)
	a := apptest.Start(t, systemd.Module(systemd.Config{}), app.WithLogger(zap.New(core)), app.Options(opts...))
	testkit.NoError(t, a.Close(t.Context()))
	return logs.Len()
}

func TestDoesNothingOutsideSystemd(t *testing.T) {
	ln := net.Listener(st.NewPipes())
	if n := warnings(t, app.Invoke(func(s *systemd.Sockets) { ln = s.Listener("api") })); n != 0 || ln != nil {
		t.Errorf("logged %d warnings and returned the listener %v", n, ln)
	}
}

func TestMissingManagerIsOnlyLogged(t *testing.T) {
	testkit.NoError(t, newManager(t).conn.Close())
	if n := warnings(t); n != 2 {
		t.Errorf("logged %d warnings, want one for each message", n)
	}
}

func TestManagerThatHasStoppedReadingHoldsNothingUp(t *testing.T) {
	m := newManager(t)
	// A sender can run out of buffer before the queue is full, so it takes several.
	for sent := 1; sent > 0; {
		filler, err := net.Dial("unixgram", m.conn.LocalAddr().String())
		testkit.NoError(t, err)
		defer filler.Close()
		testkit.NoError(t, filler.SetDeadline(time.Now().Add(200*time.Millisecond)))
		for sent = 0; ; sent++ {
			if _, err := filler.Write([]byte("x")); err != nil {
				break
			}
		}
	}
	if n := warnings(t); n < 2 {
		t.Errorf("logged %d warnings, want one for each message", n)
	}
}
