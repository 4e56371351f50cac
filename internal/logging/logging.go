// Package logging sets up an application's loggers so that an output which
// blocks, such as a pipe that nobody reads, cannot hold up its close.
package logging

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/internal/step"
)

// mostDelay is how long ebb's own lines may hold up a close, all together.
const mostDelay = 100 * time.Millisecond

// Logs holds the loggers of one application.
type Logs struct {
	// Base is the logger from which components' loggers derive.
	Base *zap.Logger
	// Own is for ebb's lines. It never waits long for the output.
	Own *zap.Logger
	// Hurry says that the close has begun. From then on Base does not wait long
	// either.
	Hurry func()

	direct  *zap.Logger // under both
	own     relay
	stderr  relayedWriter
	closing chan struct{}
	delay   atomic.Int64 // that Own has caused since closing began
	flushed atomic.Bool
}

// New wraps base, or a logger on standard error if base is nil.
func New(base *zap.Logger) *Logs {
	return newLogs(base, os.Stderr, func() zapcore.Encoder { return encoderFor(os.Stderr) })
}

func newLogs(base *zap.Logger, stderr io.Writer, encoder func() zapcore.Encoder) *Logs {
	always, closing := make(chan struct{}), make(chan struct{})
	close(always)
	l := &Logs{Hurry: sync.OnceFunc(func() { close(closing) }), closing: closing}
	l.own.hurry = always
	l.stderr = relayedWriter{relay: &relay{hurry: closing}, to: stderr}
	if base == nil {
		sink := zapcore.AddSync(l.stderr)
		base = zap.New(zapcore.NewCore(encoder(), sink, zap.InfoLevel), zap.ErrorOutput(sink))
	}
	l.direct = base
	l.Base = base.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return componentsCore{Core: core, logs: l} }))
	l.Own = base.Named("ebb").WithOptions(
		zap.WithCaller(false),
		zap.AddStacktrace(zapcore.InvalidLevel), // errors carry the stack that matters
		zap.WrapCore(func(core zapcore.Core) zapcore.Core { return relayedCore{Core: core, relay: l.Relay} }),
	)
	return l
}

// Relay runs write, which logs elsewhere, under the same protection as Own.
func (l *Logs) Relay(write func()) {
	if time.Duration(l.delay.Load()) >= mostDelay {
		l.own.add(write)
		return
	}
	if l.hurried() {
		defer func(began time.Time) { l.delay.Add(int64(time.Since(began))) }(time.Now())
	}
	l.own.do(write)
}

func (l *Logs) hurried() bool {
	select {
	case <-l.closing:
		return true
	default:
		return false
	}
}

// Flush waits for the queued lines and syncs the logger. An output that is
// stuck is left behind without an error.
func (l *Logs) Flush(ctx context.Context) error {
	written := l.own.flush(ctx)
	if l.flushed.Store(written); !written || !l.stderr.relay.flush(ctx) {
		return nil
	}
	return Sync(l.direct)
}

// Unheard reports whether an error logged to Own before the latest Flush has
// failed to reach the output, because the logger discards errors or is stuck.
func (l *Logs) Unheard() bool { return !l.Own.Core().Enabled(zap.ErrorLevel) || !l.flushed.Load() }

// Print writes a line to standard error, for what the logger cannot carry.
func (l *Logs) Print(message any) { fmt.Fprintln(l.stderr, message) }

// Sync flushes log. A terminal's or a pipe's refusal to sync is no error.
func Sync(log *zap.Logger) error {
	return step.Unless(log.Sync(), syscall.EINVAL, syscall.ENOTTY, syscall.ENOTSUP, syscall.EBADF, syscall.EPIPE)
}
