package bus

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"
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

var pkgPath = reflect.TypeFor[Bus]().PkgPath()

// fromListener reports whether a call with ctx is a listener's doing.
func (c *core) fromListener(ctx context.Context) bool {
	if c.announced(ctx) {
		return true
	}
	frames := runtime.CallersFrames(filled(make([]uintptr, 64), callerPCs))
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function == pkgPath+".(*plan[...]).deliver" {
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

func (c *callers) queueOf(goroutine string) *queue {
	v, _ := c.byGoroutine.Load(goroutine)
	q, _ := v.(*queue)
	return q
}

// workerQueue returns the queue whose worker is the calling goroutine, or nil.
// Ordinary publishers ask at every full queue, so it rules them out cheaply.
func (c *callers) workerQueue() *queue {
	if !slices.Contains(filled(make([]uintptr, 32), callerPCs), workerPC) {
		return nil
	}
	return c.queueOf(goroutineID())
}

// workerStacks stops the world to find where each worker's listener is.
func (c *callers) workerStacks() map[*queue]string {
	dump := filled(make([]byte, 64<<10), func(buf []byte) int { return runtime.Stack(buf, true) })
	stacks := map[*queue]string{}
	for trace := range strings.SplitSeq(string(dump), "\n\n") {
		stacks[c.queueOf(idIn(trace))], _, _ = strings.Cut(trace, "\n"+pkgPath+".(*mailbox[")
	}
	return stacks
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

func callerPCs(buf []uintptr) int { return runtime.Callers(2, buf) }

// filled returns all that fill has to write, in buf if it fits.
func filled[T any](buf []T, fill func([]T) int) []T {
	for {
		if n := fill(buf); n < len(buf) {
			return buf[:n]
		}
		buf = make([]T, 4*len(buf))
	}
}

func goroutineID() string {
	buf := make([]byte, 40)
	return idIn(string(buf[:runtime.Stack(buf, false)]))
}

// idIn returns the number in the "goroutine 7 [running]:" line of a trace.
func idIn(trace string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(trace, "goroutine "), " ")
	return id
}
