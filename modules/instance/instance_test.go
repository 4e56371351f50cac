package instance_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/instance"
)

var must = testkit.NoError

func listen(t *testing.T) (net.Listener, instance.Config) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must(t, err)
	return listener, instance.Config{Port: listener.Addr().(*net.TCPAddr).Port}
}

func lockFile(t *testing.T) instance.Config {
	return instance.Config{File: filepath.Join(t.TempDir(), "lock")}
}

func eachKind(t *testing.T, test func(*testing.T, instance.Config)) {
	t.Run("file", func(t *testing.T) {
		test(t, instance.Config{File: filepath.Join(t.TempDir(), "new folder", "lock")})
	})
	t.Run("port", func(t *testing.T) {
		listener, config := listen(t)
		must(t, listener.Close())
		test(t, config)
	})
}

// try starts and closes an application, and returns the start's error.
func try(t *testing.T, opts ...app.Option) error {
	a := app.New(app.WithLogger(zap.NewNop()), app.Options(opts...))
	defer a.Close(t.Context())
	return a.Start(t.Context())
}

// holder returns who holds the lock, or nil if it is free.
func holder(t *testing.T, config instance.Config) *instance.HeldError {
	err := try(t, instance.Module(config))
	held, ok := errors.AsType[*instance.HeldError](err)
	if err != nil && !ok {
		t.Error(err)
	}
	return held
}

func TestTakenFirstAndReleasedLast(t *testing.T) {
	eachKind(t, func(t *testing.T, config instance.Config) {
		var j testkit.Journal
		type (
			plain struct{}
			first struct{}
		)
		note := func(when string) { j.Add(fmt.Sprint(when, " held=", holder(t, config) != nil)) }
		a := apptest.Start(t,
			app.Provide(func() (plain, func()) { note("plain built"); return plain{}, func() { note("plain closed") } }),
			app.Component(func() (first, func()) { note("first built"); return first{}, func() { note("first closed") } },
				app.First(), app.InPhase(lifecycle.PhaseEarly)),
			app.Supply(config), instance.ModuleFrom(func(c instance.Config) instance.Config { return c }))
		must(t, a.Stop(t.Context()))
		note("stopped")
		must(t, a.Close(t.Context()))
		note("over")
		j.Expect(t, "first built held=true", "plain built held=true", "stopped held=true",
			"plain closed held=true", "first closed held=true", "over held=false")
	})
}

func TestTheRefusedCopyBuildsNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, config instance.Config) {
		apptest.Start(t, instance.Module(config))
		for range 2 { // a refusal leaves the PID in place
			err := try(t, app.Provide(func() int { t.Error("a constructor ran"); return 0 }), instance.Module(config))
			testkit.ErrorContains(t, err, fmt.Sprintf("is held by PID %d", os.Getpid()))
		}
	})
}

func TestReleasedWhenTheStartFails(t *testing.T) {
	eachKind(t, func(t *testing.T, config instance.Config) {
		testkit.ErrorContains(t, try(t, instance.Module(config), app.Invoke(func() error { return errors.New("broken") })), "broken")
		if held := holder(t, config); held != nil {
			t.Fatal(held)
		}
	})
}

func TestTwoLocksInOneApplication(t *testing.T) {
	one, two := lockFile(t), lockFile(t)
	apptest.Start(t, instance.Module(one), instance.Module(two))
	if holder(t, one) == nil || holder(t, two) == nil {
		t.Fatal("a lock is free")
	}
}

func TestTheLockOutlivesAForgottenApplication(t *testing.T) {
	config := lockFile(t)
	must(t, app.New(app.WithLogger(zap.NewNop()), instance.Module(config)).Start(t.Context()))
	for range 5 {
		runtime.GC()
		if holder(t, config) == nil {
			t.Fatal("the collector released the lock")
		}
	}
}

func TestTheFileIsNeverRemoved(t *testing.T) {
	config := lockFile(t)
	must(t, os.WriteFile(config.File, []byte("12345\n"), 0o600))
	original, err := os.Open(config.File) // open, so that its inode cannot be reused
	must(t, err)
	defer original.Close()
	must(t, try(t, instance.Module(config)))

	before, err := original.Stat()
	must(t, err)
	after, err := os.Stat(config.File)
	must(t, err)
	if !os.SameFile(before, after) || after.Size() != 0 {
		t.Fatalf("the file was replaced, or still has %d bytes", after.Size())
	}
}

func TestOtherContentsAreLeftAlone(t *testing.T) {
	data, number, link := lockFile(t), lockFile(t), lockFile(t)
	contents := map[string]string{data.File: "precious", number.File: "42"}
	for path, text := range contents {
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	must(t, os.Symlink(number.File, link.File))

	a := apptest.Start(t, instance.Module(data), instance.Module(link))
	if held := holder(t, data); held == nil || held.PID != 0 {
		t.Errorf("got %v, want a holder with no PID", held)
	}
	must(t, a.Close(t.Context()))
	for path, want := range contents {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%q became %q", want, got)
		}
	}
}

func TestAPortHeldByAnotherProgram(t *testing.T) {
	listener, config := listen(t)
	defer listener.Close()
	testkit.ErrorContains(t, try(t, instance.Module(config)), listener.Addr().String()+" is held by another process")
}

func TestBadSettings(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(
		instance.Module(instance.Config{File: "lock", Port: 1}),
		instance.Module(instance.Config{Port: 70000}),
		instance.ModuleFrom[int](nil),
	), "not both", "70000 is not a port", "is nil")

	file := lockFile(t).File
	must(t, os.WriteFile(file, nil, 0o600))
	testkit.ErrorContains(t, try(t, instance.Module(instance.Config{File: filepath.Join(file, "lock")})), file, "not a directory")
}
