package step

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
)

// Current and the stacks in errors rest on how the runtime prints a frame.
func TestStepIsFoundByItsStack(t *testing.T) {
	var descend func(depth int) *Call
	descend = func(depth int) *Call {
		if depth == 0 {
			runtime.GC()
			return Current()
		}
		return descend(depth - 1)
	}
	for _, depth := range []int{0, 10_000} {
		var found, deferred *Call
		call := Go(t.Context(), Label{}, func(context.Context) error {
			defer func() { deferred = Current() }()
			found = descend(depth)
			panic("unwinding")
		}, nil)
		<-call.Done()
		if found != call || deferred != call {
			t.Errorf("at depth %d, Current gave %p and %p, want %p", depth, found, deferred, call)
		}
	}
	if Current() != nil {
		t.Error("the test is taken for a step")
	}
}

func hangHere(ctx context.Context)  { <-ctx.Done() }
func hangThere(ctx context.Context) { <-ctx.Done() }

func TestStepsGivenUpOnTogetherShowTheirOwnStacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, hang := range map[string]func(context.Context){"hangHere": hangHere, "hangThere": hangThere} {
			go func() {
				_, err := Runner{Log: zap.NewNop()}.Within(t.Context(), time.Second, Label{}, func(context.Context) error {
					hang(t.Context())
					return nil
				})
				if text := err.Error(); !strings.Contains(text, name+"(") || strings.Count(text, "step.hang") != 1 {
					t.Errorf("%s: %v", name, err)
				}
			}()
		}
		time.Sleep(time.Minute)
	})
}

type uncomparableError []string

func (uncomparableError) Error() string { return "uncomparable" }

func TestUnless(t *testing.T) {
	other := errors.New("other")
	for _, c := range []struct {
		err  error
		kept bool
	}{
		{context.Canceled, false},
		{fmt.Errorf("reading: %w", errors.Join(context.Canceled, context.Canceled)), false},
		{errors.Join(context.Canceled, other), true},
		{&panicError{value: context.Canceled}, true},
		{uncomparableError{}, true},
	} {
		if got := Unless(c.err, context.Canceled); (got != nil) != c.kept {
			t.Errorf("Unless(%q) = %v", c.err, got)
		}
	}
}
