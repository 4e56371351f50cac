//go:build unix

package faults

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
)

const many = 10_000

type loop struct{}

func (loop) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

type usage struct {
	descriptors int
	heap        int64
}

func measure() usage {
	open, err := os.ReadDir("/dev/fd")
	must(err)
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two
	runtime.ReadMemStats(&memory)
	return usage{descriptors: len(open), heap: int64(memory.HeapAlloc)}
}

func TestManyCyclesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	// A child has the process's goroutines, descriptors and heap to itself.
	o := spawn(t, func() {
		var file *os.File // kept, so that no finalizer hides that it was left open
		options := app.Options(
			app.Provide(func(context.Context) (*os.File, error) { return os.Open(os.DevNull) }),
			app.Component(func(f *os.File) loop { file = f; return loop{} }, app.Supervised()),
			app.On(func(context.Context, events.ContextStarted) error { return nil }, events.Async(1)),
		)
		cycle := func(i int) {
			switch i % 20 {
			case 0:
				runBriefly(options) // with signals
			case 1:
				if !errors.Is(quiet(options, app.Invoke(func() { panic(errPlanted) })).Start(t.Context()), errPlanted) {
					say("the start did not fail")
				}
			default:
				a := quiet(options)
				must(errors.Join(a.Start(t.Context()), a.Close(t.Context())))
			}
			if !errors.Is(file.Close(), os.ErrClosed) {
				say("a file was left open")
			}
		}
		others := goleak.IgnoreCurrent()
		for i := range 200 {
			cycle(i)
		}
		before := measure()
		for i := range many {
			cycle(i)
		}
		must(goleak.Find(others))
		// Anything that is kept of a cycle takes at least 16 bytes.
		if now := measure(); now.descriptors != before.descriptors || now.heap-before.heap > 12*many {
			say("grew from %+v to %+v", before, now)
		}
	}).exits(0)
	if len(o.journal) > 0 {
		t.Error("something was left behind")
	}
}

// counted returns cleanups that record their place in the order of the close.
func counted(n int) (cleanups []closeFunc, places []int64) {
	var closed atomic.Int64
	places = make([]int64, n)
	for i := range n {
		cleanups = append(cleanups, func(ctx context.Context) error {
			if places[i] != 0 {
				return errors.New("closed twice")
			}
			places[i] = closed.Add(1)
			return ctx.Err()
		})
	}
	return cleanups, places
}

func TestDeepChain(t *testing.T) {
	cleanups, places := counted(many)
	_, err := timedClose(t, chain(cleanups...))
	testkit.NoError(t, err)
	for i, place := range places {
		if place != int64(i+1) {
			t.Fatalf("link %d closed in place %d", i, place)
		}
	}
}

func TestWideFan(t *testing.T) {
	// One component uses them all, and they all use another.
	const top, base = many, many + 1
	cleanups, places := counted(many + 2)
	options := []app.Option{app.Provide(
		link(top, cleanups[top], reflect.TypeFor[app.All[any]]()),
		link(base, cleanups[base]),
	)}
	for i := range many {
		options = append(options, app.Component(link(i, cleanups[i], linkType(base)), app.Into[any]()))
	}
	_, err := timedClose(t, options...)
	testkit.NoError(t, err)
	if places[top] != 1 || places[base] != many+2 {
		t.Errorf("the top closed in place %d, and the base in place %d", places[top], places[base])
	}
}
