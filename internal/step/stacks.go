package step

import (
	"context"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// marked calls fn under a frame that shows serial, as its first argument, in
// any trace of the goroutine. That ties stacks to steps at no cost to a step
// whose stack is never wanted, where finding a goroutine's id takes microseconds.
//
//go:noinline
func marked(serial uintptr, c *Call, fn func(context.Context) error) error {
	err := fn(c.ctx)
	runtime.KeepAlive(serial) // a trace shows only live arguments truly
	return err
}

const markedFrame = "/internal/step.marked("

// serialIn returns the serial of the step whose stack this is, or 0.
func serialIn(stack string) uintptr {
	_, args, _ := strings.Cut(stack, markedFrame)
	first, _, _ := strings.Cut(args, ",")
	serial, _ := strconv.ParseUint(strings.TrimSuffix(first, "?"), 0, 64)
	return uintptr(serial)
}

var containersCall = regexp.MustCompile(`(\nreflect\..*\n.*)+\n(go\.uber\.org/dig\.|.*/internal/signature\.)`)

// usersFrames cuts ebb's and dig's frames from both ends of a step's stack.
func usersFrames(stack string) string {
	header, frames, _ := strings.Cut(stack, "\n")
	if i := strings.Index(frames, "\npanic("); i >= 0 {
		frames = frames[i+1:]
	}
	if i := strings.Index(frames, markedFrame); i >= 0 {
		frames = frames[:max(strings.LastIndexByte(frames[:i], '\n'), 0)]
	}
	// A constructor is called by reflection, from ebb's wrapper or from dig.
	if caller := containersCall.FindStringIndex(frames); caller != nil {
		frames = frames[:caller[0]]
	}
	return header + "\n" + strings.TrimSpace(frames)
}

// dumps shares one dump of all goroutines among steps that are overdue
// together, since taking it stops the world.
var dumps struct {
	taken  atomic.Uint64
	mu     sync.Mutex // guards stacks
	stacks map[uintptr]string
}

// stack returns the call's stack from a dump later than the given one.
func (c *Call) stack(after uint64) string {
	dumps.mu.Lock()
	defer dumps.mu.Unlock()
	if dumps.taken.Load() <= after {
		dumps.stacks = stepStacks()
		dumps.taken.Add(1)
	}
	stack, ok := dumps.stacks[c.serial]
	if !ok {
		return "(it has only just begun or ended)"
	}
	delete(dumps.stacks, c.serial)
	return stack
}

func stepStacks() map[uintptr]string {
	const limit = 256 << 20
	buf := make([]byte, min(limit, 64<<10+2048*runtime.NumGoroutine()))
	n := runtime.Stack(buf, true)
	for n == len(buf) && n < limit {
		buf = make([]byte, 2*n)
		n = runtime.Stack(buf, true)
	}

	stacks := map[uintptr]string{}
	for stack := range strings.SplitSeq(string(buf[:n]), "\n\n") {
		if serial := serialIn(stack); serial != 0 {
			stacks[serial] = usersFrames(stack)
		}
	}
	return stacks
}
