//go:build unix

package instance_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"go.uber.org/goleak"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/instance"
)

const childConfig = "INSTANCE_TEST_CONFIG"

func TestMain(m *testing.M) {
	if text := os.Getenv(childConfig); text != "" {
		runChild(text)
	}
	goleak.VerifyTestMain(m)
}

// runChild waits for a byte, tries the lock, and holds it until its input ends.
func runChild(text string) {
	var config instance.Config
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		panic(err)
	}
	fmt.Println("ready")
	_, _ = os.Stdin.Read(make([]byte, 1))
	app.Main(instance.Module(config), app.Task(func(context.Context) {
		fmt.Println("won")
		_, _ = io.Copy(io.Discard, os.Stdin)
	}))
}

type child struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Scanner
	stderr strings.Builder
}

func spawn(t *testing.T, executable string, config instance.Config) *child {
	text, err := json.Marshal(config)
	must(t, err)
	c := &child{Cmd: exec.CommandContext(t.Context(), executable)}
	c.Env = append(os.Environ(), childConfig+"="+string(text), "TMPDIR="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	c.Stderr = &c.stderr
	c.stdin, err = c.StdinPipe()
	must(t, err)
	stdout, err := c.StdoutPipe()
	must(t, err)
	c.stdout = bufio.NewScanner(stdout)
	must(t, c.Start())
	t.Cleanup(func() { _ = c.Wait() })
	if !c.stdout.Scan() {
		t.Fatal("the child did not start")
	}
	return c
}

// race releases the children together, checks that exactly one wins and that
// the others exit with 1, and returns the winner and what the others said.
func race(t *testing.T, children ...*child) (winner *child, refusals string) {
	t.Helper()
	for _, c := range children {
		fmt.Fprintln(c.stdin)
	}
	for _, c := range children {
		if c.stdout.Scan() {
			if winner != nil {
				t.Fatal("two copies won")
			}
			winner = c
			continue
		}
		if _ = c.Wait(); c.ProcessState.ExitCode() != 1 {
			t.Errorf("a refused copy ended with %v", c.ProcessState)
		}
		refusals += c.stderr.String()
	}
	if winner == nil {
		t.Fatalf("no copy won:\n%s", refusals)
	}
	return winner, refusals
}

func TestOfTwentyRacingStartersOneWins(t *testing.T) {
	eachKind(t, func(t *testing.T, config instance.Config) {
		children := make([]*child, 20)
		for i := range children {
			children[i] = spawn(t, os.Args[0], config)
		}
		winner, refusals := race(t, children...)
		if n := strings.Count(refusals, "held by PID"); n == 0 || n != strings.Count(refusals, fmt.Sprint("held by PID ", winner.Process.Pid)) {
			t.Errorf("the refusals do not name %d:\n%s", winner.Process.Pid, refusals)
		}
		must(t, winner.stdin.Close())
		must(t, winner.Wait())
	})
}

func TestFreeAtOnceAfterSIGKILL(t *testing.T) {
	eachKind(t, func(t *testing.T, config instance.Config) {
		c, _ := race(t, spawn(t, os.Args[0], config))
		if held := holder(t, config); held == nil || held.PID != c.Process.Pid {
			t.Fatalf("got %v, want PID %d", held, c.Process.Pid)
		}
		must(t, c.Process.Kill())
		_ = c.Wait()
		if held := holder(t, config); held != nil {
			t.Fatal(held)
		}
	})
}

func TestADeadHoldersPIDIsNotNamed(t *testing.T) {
	config := lockFile(t)
	c, _ := race(t, spawn(t, os.Args[0], config))
	must(t, c.Process.Kill())
	_ = c.Wait()

	silent := flock.New(config.File)
	must(t, silent.Lock())
	defer silent.Close()
	if held := holder(t, config); held == nil || held.PID != 0 {
		t.Fatalf("got %v, want a holder with no PID", held)
	}
}

func TestZeroSettingsLockAFileNamedAfterTheExecutable(t *testing.T) {
	name := "ebb-test-" + rand.Text()
	executable, lock := filepath.Join(t.TempDir(), name), "/tmp/"+name+".lock"
	must(t, exec.Command("cp", os.Args[0], executable).Run())
	defer os.Remove(lock)

	_, refusal := race(t, spawn(t, executable, instance.Config{}), spawn(t, executable, instance.Config{}))
	if !strings.Contains(refusal, lock+" is held") {
		t.Fatal(refusal)
	}
}
