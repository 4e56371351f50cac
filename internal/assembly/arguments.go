package assembly

import (
	"context"
	"reflect"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/bus"
	"github.com/ebb/ebb/internal/fxbridge"
	"github.com/ebb/ebb/internal/wiring"
)

// LoggerType is the built-in type that a user's provider may replace.
var LoggerType = reflect.TypeFor[*zap.Logger]()

var (
	contextType    = reflect.TypeFor[context.Context]()
	busType        = reflect.TypeFor[*events.Bus]()
	lifecycleType  = reflect.TypeFor[fx.Lifecycle]()
	shutdownerType = reflect.TypeFor[fx.Shutdowner]()
)

// Builtin reports whether a function may take t with no provider. The
// application's own type is the one other.
func Builtin(t reflect.Type) bool {
	switch t {
	case LoggerType, busType, lifecycleType, shutdownerType:
		return true
	}
	_, publisher := bus.AsBinder(t)
	return publisher
}

// arguments completes what dig was asked for with what ebb gives. It requires
// mu.
func (a *Assembly) arguments(ctx context.Context, c *Component, asked []reflect.Value) []reflect.Value {
	args := make([]reflect.Value, len(c.Entry.Func.Inputs))
	for i := range args {
		n := &c.Entry.Needs[i]
		if n.Asks() {
			args[i], asked = asked[0], asked[1:]
		}
		switch {
		case n.Builtin && (!args[i].IsValid() || args[i].IsZero()):
			args[i] = a.builtin(ctx, c, n.Type)
			a.owners.Lend(args[i])
		case !args[i].IsValid():
			args[i] = absent(n)
		case n.Group != "" && len(a.Fx) > 0:
			for _, member := range args[i].Seq2() {
				a.owners.Lend(member)
			}
		case len(a.Fx) > 0:
			a.owners.Lend(args[i])
		}
	}
	return args
}

func absent(n *wiring.Need) reflect.Value {
	if n.Group != "" {
		return reflect.Zero(reflect.SliceOf(n.Type))
	}
	return reflect.Zero(n.Type)
}

func (a *Assembly) builtin(ctx context.Context, c *Component, t reflect.Type) reflect.Value {
	switch t {
	case contextType:
		return reflect.ValueOf(ctx)
	case LoggerType:
		return reflect.ValueOf(a.Logger.Named(c.Entry.Module.Path()))
	case busType:
		return reflect.ValueOf((*events.Bus)(a.scopeFor(c)))
	case shutdownerType:
		return reflect.ValueOf(a.Shutdowner)
	case a.App.Type():
		return a.App
	case lifecycleType:
		if c.lifecycle == nil {
			c.lifecycle = &fxbridge.Lifecycle{}
		}
		return reflect.ValueOf(c.lifecycle)
	}
	publisher, _ := bus.AsBinder(t)
	return reflect.ValueOf(publisher.Bind(a.Bus))
}
