package testkit

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```$")

// GoBlocks returns the Go code blocks of a Markdown file.
func GoBlocks(t testing.TB, page string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(page)
	NoError(t, err)
	for _, match := range goBlock.FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// RunUntil starts a program, sends it SIGTERM when it prints a line that
// contains ready, and returns its standard output. It must exit with 0.
func RunUntil(t testing.TB, program, ready string) (lines []string) {
	t.Helper()
	child := exec.CommandContext(t.Context(), program)
	child.Dir, child.Stderr = t.TempDir(), t.Output()
	stdout, err := child.StdoutPipe()
	NoError(t, err)
	NoError(t, child.Start())
	signalled := false
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
		if lines = append(lines, scanner.Text()); !signalled && strings.Contains(scanner.Text(), ready) {
			signalled = true
			NoError(t, child.Process.Signal(syscall.SIGTERM))
		}
	}
	if err := child.Wait(); err != nil || !signalled {
		t.Fatalf("the program printed %q and ended with %v", lines, err)
	}
	return lines
}
