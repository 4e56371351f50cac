package lifecycle

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/step"
)

// settleTime lets a Run that has only just begun reach its context.
const settleTime = 50 * time.Millisecond

// loop is a Run in progress.
type loop struct {
	ctx    *watchedContext
	cancel context.CancelFunc
	call   *step.Call
}

// superviseAll follows the node's last Start, since a Run may need any of them.
func (g *Graph) superviseAll(ctx context.Context, v *vertex) {
	for _, h := range v.hooks {
		if h.Run != nil && h.loop == nil && ctx.Err() == nil {
			h.loop = g.supervise(ctx, h)
		}
	}
}

// cancelLoops precedes the node's first Stop, since any of them may wait for a Run.
func (v *vertex) cancelLoops() {
	for _, h := range v.hooks {
		if h.loop != nil {
			h.loop.cancel()
		}
	}
}

func (g *Graph) supervise(ctx context.Context, h *hook) *loop {
	h.disposed = false
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	l := &loop{ctx: &watchedContext{Context: ctx}, cancel: cancel}
	l.call = step.GoBackground(l.ctx, h.label("run"), h.Run, func(err error, _ bool) {
		switch {
		case ctx.Err() != nil:
		case err == nil:
			g.steps.Log.Info("a run loop has finished early", zap.String("component", h.Name))
		case g.onFailure != nil:
			g.onFailure(err)
		}
	})
	return l
}

// endsByItself reports whether the cancelled Run returns without being
// disposed. One that has looked at its context is probably finishing its work,
// and gets half of share for that. One that never has is blocked on something
// that only disposing will release.
func (l *loop) endsByItself(share time.Duration) bool {
	settle := min(settleTime, share/4)
	return l.endsWithin(settle) || l.ctx.watched.Load() && l.endsWithin(share/2-settle)
}

func (l *loop) endsWithin(d time.Duration) bool {
	select {
	case <-l.call.Done():
		return true
	case <-time.After(d):
		return false
	}
}

// await returns Run's error, unless that only says that it was told to end.
func (l *loop) await(steps step.Runner, share time.Duration) error {
	return step.Unless(steps.Await(share, l.call),
		context.Canceled, http.ErrServerClosed, net.ErrClosed, os.ErrClosed, io.ErrClosedPipe)
}

// watchedContext notes whether anybody has asked if it is over.
type watchedContext struct {
	context.Context
	watched atomic.Bool
}

func (c *watchedContext) Done() <-chan struct{} {
	c.watched.Store(true)
	return c.Context.Done()
}

func (c *watchedContext) Err() error {
	c.watched.Store(true)
	return c.Context.Err()
}
