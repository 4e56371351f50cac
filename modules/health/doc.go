// Package health serves /livez and /readyz on an admin address that is up
// before the application's other services and down after them.
//
// The application is ready from ContextStarted until closing begins, while
// every [Check] passes. Closing then waits for a drain delay, during which
// everything still works, so that load balancers stop sending requests before
// the servers stop taking them.
package health
