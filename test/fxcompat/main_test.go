// Package fxcompat_test checks that fx options run under ebb as they do under
// fx, alone and beside ebb's own components.
package fxcompat_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/fx"
	"go.uber.org/fx/fxevent"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	Config struct{}
	DB     struct{}
	Repo   struct{}
	Server struct{}
)

var errBoom = errors.New("boom")

type journal struct{ testkit.Journal }

// hook records "start name" and "stop name".
func (j *journal) hook(name string) fx.Hook {
	return fx.Hook{OnStart: j.Step("start " + name), OnStop: j.Step("stop " + name)}
}

// cleanup records "close name".
func (j *journal) cleanup(name string) func() { return func() { j.Add("close " + name) } }

func newApp(opts ...app.Option) *app.App {
	return app.New(app.WithLogger(zap.NewNop()), app.Options(opts...))
}

// cycle starts an application and closes it.
func cycle(opts ...app.Option) error {
	a := newApp(opts...)
	_ = a.Start(context.Background()) // Close returns its failure too
	return a.Close(context.Background())
}

func fail(context.Context) error { return errBoom }

// eventLog is an fx logger that records all of an event that does not vary.
type eventLog struct{ testkit.Journal }

func (l *eventLog) option() fx.Option { return fx.WithLogger(func() fxevent.Logger { return l }) }

func (l *eventLog) LogEvent(event fxevent.Event) {
	var details []any
	switch e := event.(type) {
	case *fxevent.Provided:
		details = []any{e.ConstructorName, e.ModuleName, e.OutputTypeNames, e.Private, e.ModuleTrace[0], e.Err}
	case *fxevent.Supplied:
		details = []any{e.TypeName, e.ModuleName, e.ModuleTrace[0], e.Err}
	case *fxevent.Decorated:
		details = []any{e.DecoratorName, e.ModuleName, e.OutputTypeNames, e.ModuleTrace[0], e.Err}
	case *fxevent.Replaced:
		details = []any{e.ModuleName, e.OutputTypeNames, e.ModuleTrace[0], e.Err}
	case *fxevent.Run:
		details = []any{e.Name, e.Kind, e.ModuleName, e.Err}
	case *fxevent.Invoked:
		details = []any{e.FunctionName, e.ModuleName, e.Err}
	case *fxevent.OnStartExecuted:
		details = []any{e.FunctionName, e.CallerName, e.Err}
	case *fxevent.OnStopExecuted:
		details = []any{e.FunctionName, e.CallerName, e.Err}
	default:
		details = []any{fmt.Sprint(e)}
	}
	l.Add(fmt.Sprintf("%s %v", strings.TrimPrefix(fmt.Sprintf("%T", event), "*fxevent."), details))
}

// kinds takes the events and returns the name of each one's type.
func (l *eventLog) kinds() (kinds []string) {
	for _, event := range l.Take() {
		kind, _, _ := strings.Cut(event, " ")
		kinds = append(kinds, kind)
	}
	return kinds
}
