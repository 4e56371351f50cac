package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Run runs a command in dir, ends the test if it fails, and returns its output.
func Run(t testing.TB, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return string(out)
}

// Build compiles the main package in dir and returns the program's path.
func Build(t testing.TB, dir string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	Run(t, dir, "go", "build", "-o", program, ".")
	return program
}

// WriteFile writes a file, and the directories above it.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
