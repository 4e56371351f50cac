//go:build unix

package systemd_test

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
	"github.com/ebb/ebb/modules/systemd"
)

// childEnv makes the test binary a service that asks for the socket of this name.
const childEnv = "EBB_TEST_SOCKET_NAME"

func activatedMain(name string) {
	_ = os.Setenv("LISTEN_PID", strconv.Itoa(os.Getpid())) // as systemd does after it forks
	type inputs struct {
		fx.In
		Name    string
		Sockets *systemd.Sockets
	}
	app.Main(
		app.Supply(name),
		app.Supply(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, os.Getpid(), os.Getenv("LISTEN_FDS"))
		})),
		systemd.Module(systemd.Config{}),
		httpserver.ModuleFrom[http.HandlerFunc](func(in inputs) httpserver.Config {
			return httpserver.Config{Addr: st.AnyPort, Listener: in.Sockets.Listener(in.Name)}
		}),
	)
}

type socket interface{ File() (*os.File, error) }

// activate starts a service that asks for name, and passes it a socket called "api".
func activate(t *testing.T, name string, api socket) (*exec.Cmd, *bytes.Buffer) {
	file, err := api.File()
	testkit.NoError(t, err)
	defer file.Close()
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), childEnv+"="+name, "LISTEN_FDS=1", "LISTEN_FDNAMES=api", "GORACE=atexit_sleep_ms=0")
	cmd.ExtraFiles, cmd.Stderr = []*os.File{file}, &log
	testkit.NoError(t, cmd.Start())
	return cmd, &log
}

func TestActivatedSocketOutlivesEachProcess(t *testing.T) {
	m, ln := newManager(t), st.Listen(t)
	for _, name := range []string{"api", ""} {
		queued := st.Async(func() st.Reply { return st.Get(ln.Addr(), "/") })
		cmd, log := activate(t, name, ln.(socket))
		// The body shows too that the variables are kept from the service's children.
		(<-queued).Want(t, http.StatusOK, strconv.Itoa(cmd.Process.Pid))
		if got := m.next(); got != "READY=1" {
			t.Errorf("heard %q", got)
		}
		testkit.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
		m.want("exited", "STOPPING=1")
	}
}

func TestSocketThatCannotBeServedFailsTheStart(t *testing.T) {
	udp, err := net.ListenPacket("udp", st.AnyPort)
	testkit.NoError(t, err)
	defer udp.Close()
	for want, tc := range map[string]struct {
		name   string
		socket socket
	}{
		"nothing took the socket": {"web", st.Listen(t).(socket)},
		"is not a ListenStream":   {"api", udp.(socket)},
	} {
		m := newManager(t)
		cmd, log := activate(t, tc.name, tc.socket)
		exit, _ := errors.AsType[*exec.ExitError](cmd.Wait())
		if exit == nil || exit.ExitCode() != 1 || !strings.Contains(log.String(), want) {
			t.Errorf("ended with %v, want exit code 1 and %q in:\n%s", exit, want, log)
		}
		m.want("failed", "STOPPING=1")
	}
}
