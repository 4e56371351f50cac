package config

import (
	"errors"
	"syscall"

	"github.com/ebb/ebb/app"
)

// Module provides T as it was at the start, and a *[Live][T] that follows
// reloads. A failed load fails the build. The module claims SIGHUP, which then
// reloads and no longer closes the application. An application may have one
// Module for each T.
func Module[T any](source Source[T]) app.Option {
	return app.Options(app.Error(source.validate()), module[T](func() Source[T] { return source }))
}

// ModuleFrom is [Module] with the Source taken from the application's C, such
// as its parsed flags.
func ModuleFrom[C, T any](source func(C) Source[T]) app.Option {
	if source == nil {
		return app.Error(errors.New("config.ModuleFrom: the source function is nil"))
	}
	return module[T](source)
}

func module[T any](sourceConstructor any) app.Option {
	return app.Module("config",
		app.Provide(sourceConstructor, newLoader[T], newLive[T]),
		app.Component((*loader[T]).load, app.Unmanaged()),
		app.ListenSignal(syscall.SIGHUP, (*Live[T]).onHangup),
	)
}
