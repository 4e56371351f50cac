package assembly

import (
	"context"
	"reflect"
	"slices"

	"github.com/ebb/ebb/internal/step"
)

// Task is a function, with its arguments, to run after the start.
type Task struct {
	Label step.Label
	Run   func(context.Context) error
}

// prepareTask puts a task in the graph, where any hooks that it appends belong.
func (a *Assembly) prepareTask(c *Component) {
	if !a.begin(a.ctx, c, c.asked) {
		return
	}
	args := c.args
	_ = a.adopt(c, outcome{}) // it has not run, so it has not failed
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tasks = append(a.tasks, Task{Label: c.label("task"), Run: func(ctx context.Context) error {
		if c.Entry.Func.TakesContext() {
			args[0] = reflect.ValueOf(ctx)
		}
		_, err := c.Entry.Func.Call(args)
		return err
	}})
}

// Tasks returns the tasks of a successful build.
func (a *Assembly) Tasks() []Task {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.tasks)
}
