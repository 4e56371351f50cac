// Package pool is a bounded worker pool that finishes its tasks before the
// components they use are closed.
//
// [Module] provides a [*Pool]. Its verbs are those of Java's ExecutorService:
// [Pool.Submit], [Pool.Shutdown], [Pool.Await] and [Pool.ShutdownNow]. A task
// that was accepted runs once or is handed back; one that was refused never runs.
package pool
