package lifecycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ebb/ebb/internal/step"
)

// Stop stops what has started, users first, and disposes nothing; Start may
// follow. It has the same budget as Close and joins its failures likewise.
// When ctx ends, no further node begins to stop.
func (g *Graph) Stop(ctx context.Context) error {
	p, err := g.takeTurn(ctx, "stop")
	if err != nil {
		return err
	}
	defer g.endTurn()
	err = g.tearDown(ctx, p, step.NewBudget(g.steps.CloseTimeout), false)
	return errors.Join(err, context.Cause(ctx))
}

// Close stops and disposes every node, each after its users have closed or
// been given up on. No error, panic or hang makes it skip a step, and it
// returns all the failures joined.
//
// The budget is Config.CloseTimeout, or less if ctx has an earlier deadline;
// cancelling ctx has no effect. A step that others wait for gets at most 80%
// of what remains. Close runs once, after any Start or Stop in progress, and
// every caller waits for it and gets the same error.
func (g *Graph) Close(ctx context.Context) error {
	g.closeOnce.Do(func() {
		g.turn <- struct{}{}
		defer g.endTurn()

		budget := step.NewBudget(g.steps.CloseTimeout)
		if deadline, ok := ctx.Deadline(); ok && deadline.Before(budget.Deadline) {
			budget.Deadline = deadline
		}
		ctx := context.WithoutCancel(ctx)
		late := &latecomers{budget: budget}

		g.mu.Lock()
		g.closed, g.late, g.ctx = true, late, ctx
		p := g.currentPlan()
		g.mu.Unlock()

		err := g.tearDown(ctx, p, budget, true)
		g.closeErr = errors.Join(err, g.awaitLate(late))
	})
	return g.closeErr
}

func (g *Graph) tearDown(ctx context.Context, p *plan, budget step.Budget, dispose bool) error {
	var errs step.Errors
	behind := p.longestLines(p.forward(), (*vertex).closingSteps)
	stepCtx := context.WithoutCancel(ctx)
	p.walk(p.backward(), func(i int) {
		if ctx.Err() != nil {
			return
		}
		c := closer{steps: g.steps, ctx: stepCtx, budget: budget, behind: behind[i], dispose: dispose}
		v := p.vertices[i]
		during, after := Closing, Closed
		if !dispose {
			during, after = Stopping, Stopped
			c.behind++ // a Close may be waiting
		}
		v.handle.begin(during)
		v.handle.admitLate()
		err := c.closeNode(v)
		v.handle.end(after, err)
		errs.Add(err)
	})
	return errs.Join()
}

func (v *vertex) closingSteps() (n int) {
	if v.drain != nil {
		n++
	}
	for _, h := range v.hooks {
		n += h.closingSteps()
	}
	return n
}

// closer takes one node down, one step at a time.
type closer struct {
	steps   step.Runner
	ctx     context.Context
	budget  step.Budget
	dispose bool          // false for a Stop
	behind  int           // the steps that wait for the current hook
	within  time.Duration // the node's CloseWithin
	errs    []error
}

func (c *closer) closeNode(v *vertex) error {
	c.within = v.handle.node.CloseWithin
	c.behind += v.closingSteps()
	if v.drain != nil {
		c.behind--
		if c.dispose {
			c.do(step.Label{Action: "drain", Subject: v.handle.node.Name}, v.drain)
		}
	}
	v.cancelLoops()
	for _, h := range slices.Backward(v.hooks) {
		c.behind -= h.closingSteps()
		c.closeHook(h)
	}
	return errors.Join(c.errs...)
}

func (c *closer) closeHook(h *hook) {
	loop, disposes := h.loop, c.dispose && h.Dispose != nil && !h.disposed
	if h.started && h.Stop != nil {
		c.do(h.label("stop"), h.Stop, loop != nil, disposes)
	}
	h.started, h.loop = false, nil

	if loop != nil && h.Dispose != nil && c.runNeedsDispose(h, loop) {
		c.disposeHook(h, true)
		h.disposed, disposes = true, false
	}
	if loop != nil {
		c.errs = append(c.errs, loop.await(c.steps, c.share(disposes)))
	}
	if disposes {
		c.disposeHook(h, false)
	}
}

// runNeedsDispose reports whether to dispose h before its Run has returned. A
// Stop does so only as a last resort, and only if Dispose is a way to stop: any
// other would release what the node's users still need for their own disposal.
func (c *closer) runNeedsDispose(h *hook, l *loop) bool {
	if c.dispose {
		return h.DisposeEndsRun || !l.endsByItself(c.share(true))
	}
	return h.DisposeEndsRun && !l.endsByItself(c.share(true))
}

func (c *closer) disposeHook(h *hook, runFollows bool) {
	if timedOut := c.do(h.label("dispose"), h.Dispose, h.Force != nil, runFollows); timedOut && h.Force != nil {
		c.do(h.label("force close"), h.Force, runFollows)
	}
}

// do runs one step. Each of follow is true for a later step of the same hook.
func (c *closer) do(label step.Label, fn func(context.Context) error, follow ...bool) (timedOut bool) {
	overran, err := c.steps.Within(c.ctx, c.share(follow...), label, fn)
	if err != nil {
		c.errs = append(c.errs, err)
	}
	return overran && err != nil
}

func (c *closer) share(follow ...bool) time.Duration {
	behind := c.behind
	for _, follows := range follow {
		if follows {
			behind++
		}
	}
	return c.budget.Share(behind, c.within)
}
