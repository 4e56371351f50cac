// Package httpserver serves an injected [net/http.Handler] as part of an
// application: it starts last, drains first, and lets nothing that a handler
// uses close while that handler runs.
//
// A drain stops accepting, closes silent and idle connections, and lets
// requests in flight finish with a live context. Event streams and hijacked
// connections, which would never finish, have their request's context
// cancelled with the cause [ErrDraining] and are then awaited like the rest.
// Whatever remains shortly before the deadline is cut.
package httpserver
