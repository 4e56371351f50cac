package lifecycle

import (
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/step"
)

// latecomers are the closes that run beside the walk of Close, for things that
// turned up after it began. Close waits for them, so that the process does not
// exit under them.
type latecomers struct {
	budget  step.Budget
	running sync.WaitGroup
	errs    step.Errors
}

// stopLate stops hooks whose Start succeeded after it was given up on. Until
// their node's turn to close it leaves them to that turn, which keeps the order.
// After that it works on copies, because the walk has the originals.
func (g *Graph) stopLate(owner *Handle, hooks []*hook) {
	g.mu.Lock()
	inTime := owner.status.State != Closing && owner.status.State != Closed
	if inTime {
		owner.startedLate = append(owner.startedLate, hooks...)
	}
	g.mu.Unlock()
	if inTime {
		return
	}
	v := &vertex{handle: owner}
	for _, h := range hooks {
		v.hooks = append(v.hooks, &hook{Hook: h.Hook, started: true})
	}
	g.closeLate(v, false)
}

// admitLate marks as started the hooks that stopLate left to the walk.
func (h *Handle) admitLate() {
	h.graph.mu.Lock()
	defer h.graph.mu.Unlock()
	for _, each := range h.startedLate {
		each.started = true
	}
	h.startedLate = nil
}

// closeLate closes v now: within the budget of the Close in progress if enough
// of it is left, and otherwise with a fresh one.
func (g *Graph) closeLate(v *vertex, dispose bool) {
	g.mu.Lock()
	late, ctx := g.late, g.ctx
	c := closer{steps: g.steps, ctx: ctx, budget: step.NewBudget(g.steps.CloseTimeout), dispose: dispose}
	if late != nil && time.Until(late.budget.Deadline) > late.budget.Total/100 {
		c.budget = late.budget
		late.running.Add(1)
		defer late.running.Done()
	} else {
		late = nil
	}
	g.mu.Unlock()

	err := c.closeNode(v)
	if late != nil {
		late.errs.Add(err)
	} else if err != nil {
		g.steps.Log.Error("failed to close a latecomer", zap.Error(err))
	}
	if dispose {
		g.mu.Lock()
		defer g.mu.Unlock()
		if v.handle.status.State == Built {
			v.handle.status.State = Closed
		}
	}
}

func (g *Graph) awaitLate(late *latecomers) error {
	g.mu.Lock()
	g.late = nil
	g.mu.Unlock()
	late.running.Wait()
	return late.errs.Join()
}
