package serving

import (
	"context"
)

// WithValues returns ctx with the values of from behind its own. The application
// knows its own code by a value in the contexts that it hands out, and App.Close
// would wait for a handler whose context lacked it.
func WithValues(ctx, from context.Context) context.Context {
	return joined{ctx, context.WithoutCancel(from)}
}

type joined struct {
	context.Context
	behind context.Context
}

func (c joined) Value(key any) any {
	if value := c.Context.Value(key); value != nil {
		return value
	}
	return c.behind.Value(key)
}
