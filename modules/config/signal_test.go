//go:build unix

package config_test

import (
	"context"
	"os"
	"slices"
	"syscall"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/modules/config"
)

func TestSIGHUPReloadsEveryModuleAndClosesNothing(t *testing.T) {
	settingsFile, serverFile := write(t, "a.yaml", "name: one"), write(t, "b.toml", "port = 1")
	heard := make(chan any, 10)
	core, _ := observer.New(zap.ErrorLevel)
	log := zap.New(core, zap.Hooks(func(e zapcore.Entry) error { heard <- e.Message; return nil }))
	a := app.New(app.WithLogger(log),
		config.Module(config.Source[settings]{File: settingsFile}),
		config.Module(config.Source[server]{File: serverFile}),
		app.On(func(context.Context, events.ContextStarted) error { heard <- "started"; return nil }),
		app.On(func(context.Context, events.ContextClosed) error { heard <- "closed"; return nil }),
		app.On(func(_ context.Context, e config.Changed[settings]) error {
			heard <- e.Old.Name + e.New.Name
			return nil
		}),
		app.On(func(_ context.Context, e config.Changed[server]) error { heard <- int(e.New.Port); return nil }))
	result := make(chan error)
	go func() { result <- a.Run(context.Background()) }()
	await := func(wants ...any) {
		t.Helper()
		for len(wants) > 0 {
			got := <-heard
			i := slices.Index(wants, got)
			if i < 0 {
				t.Fatalf("heard %v, want %v", got, wants)
			}
			wants = slices.Delete(wants, i, i+1)
		}
	}
	await("started")

	rewrite(t, settingsFile, "nmx: bad")
	rewrite(t, serverFile, "port = 2")
	must(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	await("reload failed", 2)

	rewrite(t, settingsFile, "name: two")
	rewrite(t, serverFile, "port = 3")
	must(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	await("onetwo", 3)

	a.Shutdown(nil)
	must(t, <-result)
}
