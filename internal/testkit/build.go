package testkit

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Build compiles a main package, given as to "go build", and returns the path
// of the program.
func Build(t testing.TB, target string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, target).CombinedOutput(); err != nil {
		t.Fatalf("go build %s: %v\n%s", target, err, out)
	}
	return program
}
