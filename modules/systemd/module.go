package systemd

import (
	"errors"
	"math"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

// Module sends READY=1 after the listeners of ContextStarted, STOPPING=1 as
// closing begins, and WATCHDOG=1 until everything else has closed. A message
// that cannot be sent is logged and fails nothing. It provides *[Sockets].
func Module(cfg Config) app.Option {
	return app.Options(app.Error(cfg.validate()), module(func(sockets *Sockets, log *zap.Logger) (*notifier, error) {
		return newNotifier(cfg, sockets, log)
	}))
}

// ModuleFrom is [Module] with settings taken from the application's C, which is
// therefore built first and closed last.
func ModuleFrom[C any](settings func(C) Config) app.Option {
	if settings == nil {
		return app.Error(errors.New("systemd.ModuleFrom: the settings function is nil"))
	}
	return module(func(c C, sockets *Sockets, log *zap.Logger) (*notifier, error) {
		return newNotifier(settings(c), sockets, log)
	})
}

func module(notifierConstructor any) app.Option {
	return app.Module("systemd",
		app.Provide(newSockets),
		app.Component(notifierConstructor, app.First()),
		app.Listen((*notifier).onStarted, events.Order(math.MaxInt)),
		app.Listen((*notifier).onClosing, events.Order(math.MinInt+1)), // after readiness, which cannot block
	)
}
