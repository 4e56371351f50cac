// Package instance lets only one copy of a program run on a host.
//
// [Module] takes a lock before any other constructor runs and releases it after
// everything else has closed. The operating system holds the lock, so it is free
// as soon as its holder dies, even by SIGKILL. A second copy fails to start with
// a [*HeldError].
package instance
