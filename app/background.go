package app

import (
	"context"
	"maps"
	"slices"

	"github.com/ebb/ebb/internal/assembly"
	"github.com/ebb/ebb/internal/step"
)

// background is the tasks and signal handlers in progress. They use the
// components, so the close ends them first.
type background struct {
	ctx       context.Context
	cancel    context.CancelFunc
	calls     map[*step.Call]bool
	tasksLeft int
}

// goBackground begins fn, unless the application is closing. If fn ends before
// it is cancelled, ended gets its error, with mu held. It requires mu.
func (a *App) goBackground(label step.Label, fn func(context.Context) error, ended func(error)) *step.Call {
	if a.state >= StateClosing {
		return nil
	}
	b := &a.background
	if b.ctx == nil {
		b.ctx, b.cancel = context.WithCancel(a.base)
		b.calls = map[*step.Call]bool{}
	}
	var call *step.Call
	call = step.GoBackground(b.ctx, label, fn, func(err error, _ bool) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if b.ctx.Err() == nil {
			delete(b.calls, call)
			ended(err)
		}
	})
	b.calls[call] = true
	return call
}

// runTasks requires mu.
func (a *App) runTasks(tasks []assembly.Task) {
	a.background.tasksLeft = len(tasks)
	for _, task := range tasks {
		a.goBackground(task.Label, task.Run, func(err error) {
			if a.background.tasksLeft--; err != nil {
				a.requestCloseLocked("a task failed", err)
			} else if a.background.tasksLeft == 0 {
				a.requestCloseLocked("the tasks are done", nil)
			}
		})
	}
}

func (a *App) endBackground(p *parts, budget step.Budget) error {
	a.mu.Lock()
	calls := slices.Collect(maps.Keys(a.background.calls))
	if a.background.cancel != nil {
		a.background.cancel()
	}
	a.mu.Unlock()

	share := budget.Share(laterSteps, 0)
	return concurrently(calls, func(call *step.Call) error {
		return step.Unless(p.steps.Await(share, call), context.Canceled)
	})
}
