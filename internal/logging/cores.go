package logging

import (
	"bytes"
	"io"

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

// relayedCore hands its work to a relay, which the caller may walk away from.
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
	lent := lend(fields)
	c.relay(func() { c.Core.Check(entry, nil).Write(lent.take()...) })
	lent.recall()
	return nil
}

func (c relayedCore) Sync() error {
	result := make(chan error, 1)
	c.relay(func() { result <- c.Core.Sync() })
	select {
	case err := <-result:
		return err
	default:
		return nil
	}
}

// componentsCore stays out of the way until the close, and is relayed from then.
type componentsCore struct {
	zapcore.Core
	logs *Logs
}

func (c componentsCore) With(fields []zapcore.Field) zapcore.Core {
	return componentsCore{Core: c.Core.With(fields), logs: c.logs}
}

func (c componentsCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.Level == zapcore.FatalLevel {
		c.logs.Hurry() // Fatal asks for the close only once its line is written
	}
	return c.current().Check(entry, checked)
}

func (c componentsCore) Sync() error { return c.current().Sync() }

func (c componentsCore) current() zapcore.Core {
	if c.logs.hurried() {
		return relayedCore{Core: c.Core, relay: c.logs.own.do}
	}
	return c.Core
}
