package step

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// calls maps each goroutine that is running a step to that step. Constructors
// get no context, so the goroutine is the only way to tell that a caller is
// inside one.
var calls = struct {
	sync.Mutex
	byGoroutine map[uint64]*Call
}{byGoroutine: map[uint64]*Call{}}

func (c *Call) enlist() {
	id := goroutineID()
	c.mu.Lock()
	c.goroutine = id
	c.mu.Unlock()

	calls.Lock()
	defer calls.Unlock()
	calls.byGoroutine[id] = c
}

func (c *Call) delist() {
	calls.Lock()
	defer calls.Unlock()
	delete(calls.byGoroutine, c.goroutine)
}

// Current returns the step that the calling goroutine is running, or nil.
func Current() *Call {
	id := goroutineID()
	calls.Lock()
	defer calls.Unlock()
	return calls.byGoroutine[id]
}

// Progress describes a step that has not ended.
type Progress struct {
	Label
	Since   time.Time
	GivenUp bool
}

// Awaited lists, oldest first, the unfinished steps that something has waited
// for and whose context satisfies mine.
func Awaited(mine func(context.Context) bool) []Progress {
	calls.Lock()
	var awaited []*Call
	for _, c := range calls.byGoroutine {
		c.mu.Lock()
		if c.awaited && !c.finished && c.label != (Label{}) {
			awaited = append(awaited, c)
		}
		c.mu.Unlock()
	}
	calls.Unlock()

	var list []Progress
	for _, c := range awaited {
		if mine(c.ctx) {
			list = append(list, c.progress())
		}
	}
	slices.SortFunc(list, func(a, b Progress) int { return a.Since.Compare(b.Since) })
	return list
}

const stackHeader = "goroutine "

func goroutineID() uint64 {
	var buf [32]byte
	return parseID(buf[:runtime.Stack(buf[:], false)])
}

func parseID(stack []byte) (id uint64) {
	for _, digit := range bytes.TrimPrefix(stack, []byte(stackHeader)) {
		if digit < '0' || digit > '9' {
			break
		}
		id = id*10 + uint64(digit-'0')
	}
	return id
}

// usersFrames cuts from a stack the recovery above a panic, and the container's
// recursion below a constructor.
func usersFrames(stack string) string {
	header, frames, _ := strings.Cut(stack, "\n")
	if i := strings.Index(frames, "\npanic("); i >= 0 {
		frames = frames[i+1:]
	}
	if i := strings.Index(frames, "\ngo.uber.org/dig."); i >= 0 && strings.Contains(frames[:i], "reflect.Value.Call") {
		frames = frames[:i]
	}
	return header + "\n" + strings.TrimSpace(frames)
}

// dumps shares one dump of all goroutines among steps that are overdue
// together, since taking it stops the world.
var dumps struct {
	taken  atomic.Uint64
	mu     sync.Mutex // guards stacks
	stacks map[uint64]string
}

// stack returns the call's stack from a dump later than the given one.
func (c *Call) stack(after uint64) string {
	c.mu.Lock()
	id := c.goroutine
	c.mu.Unlock()

	dumps.mu.Lock()
	defer dumps.mu.Unlock()
	if dumps.taken.Load() <= after {
		dumps.stacks = stepStacks()
		dumps.taken.Add(1)
	}
	stack, ok := dumps.stacks[id]
	if !ok {
		return fmt.Sprintf("%s%d: no stack available", stackHeader, id)
	}
	delete(dumps.stacks, id)
	return stack
}

func stepStacks() map[uint64]string {
	const limit = 256 << 20
	buf := make([]byte, min(limit, 64<<10+2048*runtime.NumGoroutine()))
	n := runtime.Stack(buf, true)
	for n == len(buf) && n < limit {
		buf = make([]byte, 2*n)
		n = runtime.Stack(buf, true)
	}

	calls.Lock()
	defer calls.Unlock()
	stacks := map[uint64]string{}
	for stack := range bytes.SplitSeq(buf[:n], []byte("\n\n")) {
		if id := parseID(stack); calls.byGoroutine[id] != nil {
			stacks[id] = usersFrames(string(stack))
		}
	}
	return stacks
}
