package wiring_test

import (
	"context"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testhook"
	"github.com/ebb/ebb/internal/testkit"
)

type Settings struct{ core zapcore.Core }

func newCore(s Settings) zapcore.Core { return s.core }

var Logging = app.Decorate(func(l *zap.Logger, s Settings) *zap.Logger {
	return l.WithOptions(zap.WrapCore(func(zapcore.Core) zapcore.Core { return newCore(s) }))
})

func TestFatalOnADecoratedLoggerCloses(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	j := &journal{}
	a := quiet(Logging, app.Supply(j),
		app.Provide(opens[resA]("a"), func(*zap.Logger) Settings { return Settings{core} }),
		app.Task(func(l *zap.Logger) { l.Fatal("corrupt") }),
	)
	testkit.NoError(t, a.Start(testhook.With(context.Background(), &testhook.Hook{}))) // so that the process goes on
	testkit.ErrorContains(t, a.Wait(), "logged as fatal: corrupt")
	j.Expect(t, "open a", "close a")
	if logs.FilterMessage("corrupt").Len() != 1 {
		t.Errorf("the new core got %v", logs.All())
	}
}
