//go:build unix

// Package faults tests the promise from outside: real processes are made to
// fail in every way, and are sent real signals.
//
// A test hands [spawn] the main function of its child. The child is this binary
// again, running that one test, in which spawn calls the function.
package faults

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/internal/testkit"
)

const (
	childVariable = "EBB_FAULTS_CHILD"
	// patience is only ever used up by a test that fails.
	patience = 3 * time.Minute
)

var (
	inChild = os.Getenv(childVariable) != ""
	// launching keeps a crowd of children from all wanting a processor at once.
	launching = make(chan struct{}, 2)
	// journalPipe leaves a child's standard streams to the test.
	journalPipe *os.File
)

func TestMain(m *testing.M) {
	if inChild {
		journalPipe = os.NewFile(3, "journal")
		os.Exit(m.Run())
	}
	// Children would inherit an ignored signal, but not a caught one.
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	// Most children spend their time waiting for a timeout.
	if err := flag.Set("test.parallel", "48"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// say adds a line to the child's journal.
func say(format string, args ...any) { fmt.Fprintf(journalPipe, format+"\n", args...) }

// sayStep records a closing step, and whether it was given any time.
func sayStep(ctx context.Context, entry string) {
	if ctx.Err() != nil {
		entry += deadContext
	}
	say("%s", entry)
}

const deadContext = " with a dead context"

// awaitParent blocks the child until the parent calls proceed.
func awaitParent() {
	if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
		os.Exit(99) // the parent is gone
	}
}

// awaitSignal calls cause, and returns when sig has reached the process. That
// can be long after it was sent.
func awaitSignal(sig os.Signal, cause func()) {
	seen := make(chan os.Signal, 1)
	signal.Notify(seen, sig)
	defer signal.Stop(seen)
	cause()
	<-seen
}

// hang is a function of its own so that it can be found in a stack.
func hang() { time.Sleep(2 * patience) }

// until is for states that no channel announces.
func until(holds func() bool) {
	for !holds() {
		time.Sleep(2 * time.Millisecond)
	}
}

// child is a running child, seen from its parent.
type child struct {
	t       *testing.T
	cmd     *exec.Cmd
	stdin   *os.File
	stderr  strings.Builder
	pipe    *bufio.Scanner
	journal []string
}

// spawn runs main in a child, which exits with 0 if main returns. Each of
// prepare may change the command first. A test may spawn only once.
func spawn(t *testing.T, main func(), prepare ...func(*exec.Cmd)) *child {
	t.Helper()
	if inChild {
		say("alive")
		main()
		os.Exit(0)
	}
	launching <- struct{}{}
	defer func() { <-launching }()

	self, err := os.Executable()
	testkit.NoError(t, err)
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := &child{t: t, cmd: exec.CommandContext(ctx, self, "-test.run="+pattern)}

	journal, childsJournal := pipe(t)
	childsStdin, stdin := pipe(t)
	c.pipe, c.stdin = bufio.NewScanner(journal), stdin
	c.cmd.Stdin, c.cmd.Stderr, c.cmd.ExtraFiles = childsStdin, &c.stderr, []*os.File{childsJournal}
	c.cmd.Env = append(os.Environ(), childVariable+"=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	for _, change := range prepare {
		change(c.cmd)
	}
	testkit.NoError(t, c.cmd.Start())
	childsJournal.Close()
	t.Cleanup(func() {
		_ = c.cmd.Wait() // t.Context has ended, which kills a child that is left
		if t.Failed() {
			t.Logf("journal: %q\nstderr:\n%s", c.journal, &c.stderr)
		}
	})
	c.await("alive")
	c.journal = nil
	return c
}

func pipe(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	testkit.NoError(t, err)
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

func (c *child) read() bool {
	more := c.pipe.Scan()
	if more {
		c.journal = append(c.journal, c.pipe.Text())
	}
	return more
}

// await returns once the child has said each of the entries.
func (c *child) await(entries ...string) {
	c.t.Helper()
	for _, entry := range entries {
		for !slices.Contains(c.journal, entry) {
			if !c.read() {
				c.t.Fatalf("the child ended without saying %q", entry)
			}
		}
	}
}

// signalAfter sends sig once the child has said entry.
func (c *child) signalAfter(entry string, sig os.Signal) {
	c.t.Helper()
	c.await(entry)
	c.signal(sig)
}

func (c *child) signal(sig os.Signal) {
	c.t.Helper()
	testkit.NoError(c.t, c.cmd.Process.Signal(sig))
}

func (c *child) proceed() {
	c.t.Helper()
	_, err := c.stdin.Write([]byte{0})
	testkit.NoError(c.t, err)
}

// killedBy stands for a death by signal among exit codes.
func killedBy(sig syscall.Signal) int { return -int(sig) }

// exits waits for the child to end, and checks its exit code.
func (c *child) exits(want int) outcome {
	c.t.Helper()
	for more := true; more; {
		more = c.read()
	}
	_ = c.cmd.Wait() // the status says more
	status := c.cmd.ProcessState.Sys().(syscall.WaitStatus)
	code := status.ExitStatus()
	if status.Signaled() {
		code = killedBy(status.Signal())
	}
	if code != want {
		c.t.Errorf("the child ended with %v, want code %d", c.cmd.ProcessState, want)
	}
	return outcome{t: c.t, journal: c.journal, stderr: c.stderr.String()}
}
