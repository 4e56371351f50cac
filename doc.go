// Package ebb is Spring's application life cycle for Go, on top of fx, dig and
// zap. It has no API of its own:
//
//   - [github.com/ebb/ebb/app] builds, starts and closes an application.
//   - [github.com/ebb/ebb/app/apptest] starts one in a test.
//   - [github.com/ebb/ebb/events] is the event bus.
//   - [github.com/ebb/ebb/lifecycle] has the component interfaces and the scheduler.
//   - The packages under modules are ready-made parts, such as an HTTP server.
package ebb
