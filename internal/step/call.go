// Package step runs user code so that nothing it does can stop ebb: a step
// may fail, panic, end its goroutine or never return.
package step

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Label names a step in logs and errors, as in "stop *db.Pool".
type Label struct {
	Action  string
	Subject string
}

func (l Label) String() string { return l.Action + " " + l.Subject }

// Call is a step on a goroutine of its own.
type Call struct {
	ctx    context.Context
	serial uintptr
	done   chan struct{}

	mu        sync.Mutex // guards the rest
	action    string
	subject   string
	describe  func() string // if not nil, it gives the subject
	since     time.Time
	awaited   bool
	finished  bool
	abandoned bool
	err       error
}

// Go begins fn and returns at once. When fn has ended, in whatever way, then
// is called on the same goroutine, unless it is nil; late tells it that the
// call had been given up on.
func Go(ctx context.Context, label Label, fn func(context.Context) error, then func(err error, late bool)) *Call {
	return begin(&Call{ctx: ctx, awaited: true}, label, fn, then)
}

// GoBackground is Go for a call that nothing waits for until [Runner.Await].
func GoBackground(ctx context.Context, label Label, fn func(context.Context) error, then func(err error, late bool)) *Call {
	return begin(&Call{ctx: ctx}, label, fn, then)
}

func begin(c *Call, label Label, fn func(context.Context) error, then func(error, bool)) *Call {
	c.done, c.action, c.subject, c.since = make(chan struct{}), label.Action, label.Subject, time.Now()
	c.enlist()
	go c.run(fn, then)
	return c
}

func (c *Call) run(fn func(context.Context) error, then func(error, bool)) {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value: value, stack: usersFrames(string(debug.Stack()))}
		}
		late := c.finish(Defuse(err))
		if then != nil {
			then(c.err, late)
		}
		c.delist()
		close(c.done)
	}()
	err = marked(c.serial, c, fn)
}

func (c *Call) finish(err error) (late bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil { // set by Exit
		err = c.err
	}
	if err != nil {
		c.err = &Error{Label: c.label(), Err: err}
	}
	c.finished = true
	return c.abandoned
}

// abandon gives the call up, unless it has just finished.
func (c *Call) abandon() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandoned = !c.finished
	return c.abandoned
}

// Done is closed when the call has ended.
func (c *Call) Done() <-chan struct{} { return c.done }

// Context returns the context that the call was given.
func (c *Call) Context() context.Context { return c.ctx }

// Relabel says that the call has moved on to other user code. Under the zero
// label it only waits for other steps, and is not named as slow.
func (c *Call) Relabel(label Label) { c.relabel(label, nil) }

// RelabelLazily is Relabel for a subject that is costly to put into words.
func (c *Call) RelabelLazily(action string, subject func() string) {
	c.relabel(Label{Action: action}, subject)
}

func (c *Call) relabel(label Label, describe func() string) {
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.action, c.subject, c.describe, c.since = label.Action, label.Subject, describe, now
}

// label requires mu.
func (c *Call) label() Label {
	if c.describe != nil {
		c.subject, c.describe = c.describe(), nil
	}
	return Label{Action: c.action, Subject: c.subject}
}

// Exit ends the call with err. Only the call's own goroutine may use it.
func (c *Call) Exit(err error) {
	c.mu.Lock()
	c.err = err
	c.mu.Unlock()
	runtime.Goexit()
}

func (c *Call) progress() Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Progress{Label: c.label(), Since: c.since, GivenUp: c.abandoned}
}
