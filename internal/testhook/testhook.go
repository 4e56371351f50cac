// Package testhook is the private channel between packages app and apptest.
package testhook

import (
	"context"
	"reflect"
)

// Hook marks an application as being under test, where a logger's Fatal must
// not end the process. Start fills it in.
type Hook struct {
	// Value returns the built value of a type.
	Value func(reflect.Type) (reflect.Value, bool)
}

type key struct{}

// With returns a context that gives h to the application started with it.
func With(ctx context.Context, h *Hook) context.Context { return context.WithValue(ctx, key{}, h) }

// Take returns the hook in ctx, if any, and a context without it, so that it
// does not reach applications that the components start.
func Take(ctx context.Context) (*Hook, context.Context) {
	h, _ := ctx.Value(key{}).(*Hook)
	if h == nil {
		return nil, ctx
	}
	return h, With(ctx, nil)
}
