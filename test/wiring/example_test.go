package wiring_test

import (
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

// The manual's page on writing a module quotes this file.

// Sink is where entries go. An application may provide its own.
type Sink interface{ Write(entry string) }

// Filter is an extension point: register one with app.Into[Filter]().
type Filter interface{ Keep(entry string) bool }

// Trail is what the module gives to the application.
type Trail struct {
	buffer  *buffer
	filters []Filter
}

var Audit = app.Module("audit",
	app.Provide(NewTrail),
	app.Component(newBuffer, app.Private()),
	app.Component(newLogSink, app.As[Sink](), app.Default()),
	app.Listen((*Trail).onClosed),
)

func NewTrail(b *buffer, filters app.All[Filter]) *Trail { return &Trail{b, filters} }

func (t *Trail) Record(entry string) {
	if !slices.ContainsFunc(t.filters, func(f Filter) bool { return !f.Keep(entry) }) {
		t.buffer.entries = append(t.buffer.entries, entry)
	}
}

func (t *Trail) onClosed(context.Context, events.ContextClosed) error {
	t.Record("closing")
	return nil
}

type buffer struct {
	sink    Sink
	entries []string
}

func newBuffer(sink Sink) *buffer { return &buffer{sink: sink} }

// Close runs after everything that uses the trail, and before the sink closes.
func (b *buffer) Close() {
	for _, entry := range b.entries {
		b.sink.Write(entry)
	}
}

type logSink struct{ log *zap.Logger }

func newLogSink(log *zap.Logger) *logSink { return &logSink{log} }
func (s *logSink) Write(entry string)     { s.log.Info("audit", zap.String("entry", entry)) }

type (
	Printer struct{}
	NoPings struct{}
)

func NewPrinter() Printer              { return Printer{} }
func (Printer) Write(entry string)     { fmt.Println(entry) }
func (Printer) Close()                 { fmt.Println("printer closed") }
func NewNoPings() NoPings              { return NoPings{} }
func (NoPings) Keep(entry string) bool { return entry != "ping" }

func Example_module() {
	err := app.New(
		Audit,
		app.Component(NewPrinter, app.As[Sink]()),
		app.Component(NewNoPings, app.Into[Filter]()),
		app.Task(func(trail *Trail) {
			trail.Record("ping")
			trail.Record("login")
		}),
		app.WithLogger(zap.NewNop()),
	).Run(context.Background())
	fmt.Println(err)
	// Output:
	// login
	// closing
	// printer closed
	// <nil>
}
