package step

import (
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// calls holds the steps that are running, by serial number.
var calls = struct {
	sync.Mutex
	last    uintptr
	running map[uintptr]*Call
}{running: map[uintptr]*Call{}}

func (c *Call) enlist() {
	calls.Lock()
	defer calls.Unlock()
	calls.last++
	c.serial = calls.last
	calls.running[c.serial] = c
}

func (c *Call) delist() {
	calls.Lock()
	defer calls.Unlock()
	delete(calls.running, c.serial)
}

// Current returns the step that the calling goroutine is running, or nil.
// Constructors get no context, so this is the only way to tell that a caller is
// inside one. It reads the stack, and is slow.
func Current() *Call {
	serial := serialIn(string(debug.Stack()))
	calls.Lock()
	defer calls.Unlock()
	return calls.running[serial]
}

// Progress describes a step that has not ended.
type Progress struct {
	Label
	Since   time.Time
	GivenUp bool
}

// Awaited lists, oldest first, the unfinished steps that something has waited
// for and whose context satisfies mine.
func Awaited(mine func(context.Context) bool) (list []Progress) {
	calls.Lock()
	running := slices.Collect(maps.Values(calls.running))
	calls.Unlock()

	for _, c := range running {
		c.mu.Lock()
		awaited := c.awaited && !c.finished && c.action != ""
		c.mu.Unlock()
		if awaited && mine(c.ctx) {
			list = append(list, c.progress())
		}
	}
	slices.SortFunc(list, func(a, b Progress) int { return a.Since.Compare(b.Since) })
	return list
}
