//go:build unix

// Package fxmigration_test runs one service as two programs, before and after
// its move from fx to ebb, and compares what each leaves behind.
package fxmigration_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// aftermath is what is left when the process has gone.
type aftermath struct {
	exitCode int
	locked   bool
	entries  string
}

func TestWhatEachLeavesBehind(t *testing.T) {
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "./before", "./after").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	const hello = `"hello"` + "\n"
	for name, c := range map[string]struct {
		scenario      func(*testing.T, *exec.Cmd)
		before, after aftermath
	}{
		"a clean stop":  {stopCleanly, aftermath{entries: hello}, aftermath{entries: hello}},
		"a taken port":  {takeThePort, aftermath{exitCode: 1, locked: true}, aftermath{exitCode: 1}},
		"a slow client": {stallARequest, aftermath{exitCode: 1, locked: true}, aftermath{exitCode: 1, entries: hello}},
	} {
		for program, want := range map[string]aftermath{"before": c.before, "after": c.after} {
			t.Run(name+"/"+program, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				cmd := exec.CommandContext(t.Context(), filepath.Join(bin, program), "-dir", dir, "-listen", "127.0.0.1:0", "-stop-timeout", "2s")
				cmd.Stderr = t.Output()
				c.scenario(t, cmd)
				_ = cmd.Wait()

				entries, err := os.ReadFile(filepath.Join(dir, "guestbook.txt"))
				must(t, err)
				_, unlocked := os.Stat(filepath.Join(dir, "guestbook.lock"))
				if got := (aftermath{cmd.ProcessState.ExitCode(), unlocked == nil, string(entries)}); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			})
		}
	}
}

func stopCleanly(t *testing.T, cmd *exec.Cmd) {
	startAndSign(t, cmd)
	must(t, cmd.Process.Signal(syscall.SIGTERM))
}

// takeThePort makes the build fail after the lock has been taken.
func takeThePort(t *testing.T, cmd *exec.Cmd) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	cmd.Args = append(cmd.Args, "-listen", listener.Addr().String())
	must(t, cmd.Start())
}

// stallARequest makes the server's stop hook use all of fx.StopTimeout.
func stallARequest(t *testing.T, cmd *exec.Cmd) {
	conn, err := net.Dial("tcp", startAndSign(t, cmd))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: guestbook\r\nContent-Length: 5\r\nExpect: 100-continue\r\n\r\n")
	_, err = bufio.NewReader(conn).ReadString('\n') // the handler is now waiting for the body
	must(t, err)
	must(t, cmd.Process.Signal(syscall.SIGTERM))
}

// startAndSign starts the service and has it accept one entry.
func startAndSign(t *testing.T, cmd *exec.Cmd) (addr string) {
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	_, err = fmt.Fscanf(stdout, "curl -d hello http://%s\n", &addr)
	must(t, err)

	response, err := http.Post("http://"+addr, "text/plain", strings.NewReader("hello"))
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatal(response.Status)
	}
	// fx begins to catch signals only after its start, and does not say when.
	time.Sleep(500 * time.Millisecond)
	return addr
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
