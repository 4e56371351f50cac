// Package logging sets up an application's loggers so that an output which
// blocks, such as a pipe that nobody reads, cannot hold up its close.
package logging

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/internal/step"
)

// Logs holds the loggers of one application.
type Logs struct {
	// Base is the logger from which components' loggers derive.
	Base *zap.Logger
	// Own is for ebb's lines. It never waits long for the output.
	Own *zap.Logger
	// Hurry makes the default Base as impatient as Own.
	Hurry func()

	own, stderr relay
}

// New wraps base, or a logger on standard error if base is nil.
func New(base *zap.Logger) *Logs {
	always, closing := make(chan struct{}), make(chan struct{})
	close(always)
	l := &Logs{Base: base, Hurry: sync.OnceFunc(func() { close(closing) })}
	l.own.hurry, l.stderr.hurry = always, closing
	if base == nil {
		sink := zapcore.AddSync(relayedWriter{relay: &l.stderr, to: os.Stderr})
		enabled := zap.LevelEnablerFunc(func(level zapcore.Level) bool {
			if level == zap.FatalLevel {
				l.Hurry() // the close that Fatal asks for comes only after its line
			}
			return level >= zap.InfoLevel
		})
		l.Base = zap.New(zapcore.NewCore(encoderFor(os.Stderr), sink, enabled), zap.ErrorOutput(sink))
	}
	l.Own = l.Base.Named("ebb").WithOptions(
		zap.WithCaller(false),
		zap.AddStacktrace(zapcore.InvalidLevel), // errors carry the stack that matters
		zap.WrapCore(func(core zapcore.Core) zapcore.Core { return relayedCore{Core: core, relay: &l.own} }),
	)
	return l
}

// Relay runs write, which logs elsewhere, under the same protection as Own.
func (l *Logs) Relay(write func()) { l.own.do(write) }

// Flush waits for the queued lines and syncs the logger. An output that is
// stuck is left behind without an error.
func (l *Logs) Flush(ctx context.Context) error {
	if !l.own.flush(ctx) || !l.stderr.flush(ctx) {
		return nil
	}
	return Sync(l.Base)
}

// Sync flushes log. A terminal's or a pipe's refusal to sync is no error.
func Sync(log *zap.Logger) error {
	return step.Unless(log.Sync(), syscall.EINVAL, syscall.ENOTTY, syscall.ENOTSUP, syscall.EBADF, syscall.EPIPE)
}

type relayedWriter struct {
	relay *relay
	to    io.Writer
}

// Write drops the output's error, which has nowhere else to be reported.
func (w relayedWriter) Write(line []byte) (int, error) {
	kept := bytes.Clone(line)
	w.relay.do(func() { _, _ = w.to.Write(kept) })
	return len(line), nil
}

type relayedCore struct {
	zapcore.Core
	relay *relay
}

func (c relayedCore) With(fields []zapcore.Field) zapcore.Core {
	return relayedCore{Core: c.Core.With(fields), relay: c.relay}
}

func (c relayedCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, c)
}

func (c relayedCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	fields = slices.Clone(fields)
	c.relay.do(func() { c.Core.Check(entry, nil).Write(fields...) })
	return nil
}
