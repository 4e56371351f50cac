// Package app builds an application from constructors, starts it, and closes
// it: whatever was built gets closed, once, after everything that uses it,
// within the time budget, however the process is asked to end.
//
// [Main] is all that most programs need. [New] returns an [App] to drive by
// hand.
//
// # Building
//
// Every component is built at the first start, unless it is [Lazy]. The wiring
// is checked first, and all mistakes are reported together. Parameters and
// results work as in fx, with fx.In and fx.Out structs, names, groups and
// optional fields. A constructor may also take any of these with no provider:
//
//   - context.Context, as its first parameter. It then runs concurrently with
//     other such constructors. The context ends if the build fails, and
//     otherwise once the component has been disposed.
//   - *zap.Logger, named after the module. Its Fatal closes the application
//     and exits with 1. A provider of your own takes its place.
//   - [events.Publisher] of any event, and *[events.Bus].
//   - fx.Lifecycle, whose hooks belong to the component, and fx.Shutdowner.
//   - *[App].
//
// # Starting and closing
//
// A value with both methods of [lifecycle.Component] is started when all its
// dependencies have started, and stopped when all its users have closed. It is
// then disposed, started or not, by the first of these that it has:
//
//	a cleanup that its constructor returned: func(), func() error or func(context.Context) error
//	Dispose(context.Context) error
//	Shutdown(context.Context) error
//	Close(context.Context) error
//	Close() error
//	Close()
//	Stop(context.Context) error, if it has no Start
//
// ebb closes only what it built: not a [Supply] or [Unmanaged] value, nor one
// that a constructor merely passed on or embedded from its inputs.
package app
