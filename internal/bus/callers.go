package bus

import (
	"bytes"
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"
)

// listenerKey marks the contexts that the bus gives to listeners. Its value is
// the listener's queue, which is nil in a Release.
type listenerKey struct{ core *core }

// Delivering reports whether the calling goroutine is inside a listener of this
// bus. It reads the stack, which is slow but costs Publish nothing. It can be
// wrong in one way: inside a synchronous listener of another bus, it reports
// true while any goroutine is inside a synchronous listener of this one.
func (b *Bus) Delivering() bool { return b.core.fromListener(context.Background()) }

var deliverName = reflect.TypeFor[Bus]().PkgPath() + ".(*plan[...]).deliver"

// fromListener reports whether a call with ctx is a listener's doing.
func (c *core) fromListener(ctx context.Context) bool {
	if c.announced(ctx) {
		return true
	}
	frames := runtime.CallersFrames(stack(make([]uintptr, 64)))
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function == deliverName {
			c.mu.Lock()
			defer c.mu.Unlock()
			return slices.ContainsFunc(c.gates, (*gate).busy)
		}
	}
	return false
}

// announced reports whether ctx or the calling goroutine is known as a listener's.
func (c *core) announced(ctx context.Context) bool {
	_, known := c.callers.byGoroutine.Load(goroutineID())
	return known || ctx.Value(listenerKey{c}) != nil
}

// callers knows the goroutines that can afford to announce that they call
// listeners: workers, and those running a Delivery.
type callers struct {
	byGoroutine sync.Map // goroutine id to *queue, which is nil for a Delivery
}

func (c *callers) enter(q *queue) (leave func()) {
	id := goroutineID()
	if _, nested := c.byGoroutine.LoadOrStore(id, q); nested {
		return func() {}
	}
	return func() { c.byGoroutine.Delete(id) }
}

// workerQueue returns the queue whose worker is the calling goroutine, or nil.
// Ordinary publishers ask at every full queue, so it rules them out cheaply.
func (c *callers) workerQueue() *queue {
	if !slices.Contains(stack(make([]uintptr, 32)), workerPC) {
		return nil
	}
	v, _ := c.byGoroutine.Load(goroutineID())
	q, _ := v.(*queue)
	return q
}

// runWorker leaves workerPC on the stack of every worker.
//
//go:noinline
func runWorker(serve func()) { serve() }

var workerPC = func() uintptr {
	var pc [1]uintptr
	runWorker(func() { runtime.Callers(2, pc[:]) })
	return pc[0]
}()

// stack returns the calling goroutine's whole stack, in buf if it fits.
func stack(buf []uintptr) []uintptr {
	for {
		if n := runtime.Callers(2, buf); n < len(buf) {
			return buf[:n]
		}
		buf = make([]uintptr, 4*len(buf))
	}
}

// goroutineID returns the number in the "goroutine 7 [running]:" line of a trace.
func goroutineID() string {
	buf := make([]byte, 40)
	return string(bytes.Fields(buf[:runtime.Stack(buf, false)])[1])
}
