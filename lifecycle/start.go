package lifecycle

import (
	"context"
	"slices"

	"github.com/ebb/ebb/internal/step"
)

// Start starts every hook that is not started, and returns when all have or
// when it has failed. It fails when a Start does or when ctx ends: nothing
// more begins, and the steps in progress are cancelled and given a short while
// to return. One that succeeds later than that is stopped in its turn by Stop or
// Close, or at once if Close has already reached it.
//
// Start undoes nothing. After a failure, call Close.
func (g *Graph) Start(ctx context.Context) error {
	p, err := g.takeTurn(ctx, "start")
	if err != nil {
		return err
	}
	defer g.endTurn()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var errs step.Errors
	p.walk(p.forward(), func(i int) {
		if err := g.startNode(ctx, p.vertices[i]); err != nil {
			errs.Add(err)
			abort(err)
		}
	})
	if err := errs.Join(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (g *Graph) startNode(ctx context.Context, v *vertex) (err error) {
	if ctx.Err() != nil || v.up() {
		return nil
	}
	v.handle.begin(Starting)
	ok := true
	for hooks := v.hooks; len(hooks) > 0 && ok && err == nil; {
		// A hook with nothing to start shares the fate of the one before it.
		n := 1 + slices.IndexFunc(hooks[1:], (*hook).starts)
		if n == 0 {
			n = len(hooks)
		}
		ok, err = g.startHooks(ctx, v.handle, hooks[:n])
		hooks = hooks[n:]
	}
	if ok {
		g.superviseAll(ctx, v)
		v.handle.end(Started, err)
	} else {
		v.handle.end(Built, err)
	}
	return err
}

// startHooks starts the first of hooks, and with it the rest.
func (g *Graph) startHooks(ctx context.Context, owner *Handle, hooks []*hook) (ok bool, err error) {
	if lead := hooks[0]; lead.starts() && !lead.started {
		if ctx.Err() != nil {
			return false, nil
		}
		if lead.Start != nil {
			call := step.Go(ctx, lead.label("start"), lead.Start, func(err error, late bool) {
				if late && err == nil {
					g.stopLate(owner, hooks)
				}
			})
			if ok, err = g.steps.Attempt(ctx, call); !ok {
				return false, err
			}
		}
	}
	for _, h := range hooks {
		h.started = true
	}
	return true, err
}

// up reports whether an earlier Start left nothing to do here.
func (v *vertex) up() bool {
	v.handle.graph.mu.Lock()
	defer v.handle.graph.mu.Unlock()
	return v.handle.status.State == Started && !slices.ContainsFunc(v.hooks, func(h *hook) bool { return !h.started })
}
