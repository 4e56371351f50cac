package logging

import (
	"bytes"
	"io"
	"slices"

	"go.uber.org/zap/zapcore"
)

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

// relayedCore may encode a line after its caller has moved on, so it is only
// for fields that do not change.
type relayedCore struct {
	zapcore.Core
	relay func(write func())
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
	c.relay(func() { c.Core.Check(entry, nil).Write(fields...) })
	return nil
}

// hurriedByFatal exists because Fatal asks for the close only after its line is
// written, which on a stuck output would be never.
type hurriedByFatal struct {
	zapcore.Core
	hurry func()
}

func (c hurriedByFatal) With(fields []zapcore.Field) zapcore.Core {
	return hurriedByFatal{Core: c.Core.With(fields), hurry: c.hurry}
}

func (c hurriedByFatal) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.Level == zapcore.FatalLevel {
		c.hurry()
	}
	return c.Core.Check(entry, checked)
}
