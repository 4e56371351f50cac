package app_test

import (
	"context"
	"io/fs"
	"testing"

	"go.uber.org/fx"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

func TestNilPointerAsAnErrorSkipsNoCloser(t *testing.T) {
	var nilPointer *fs.PathError // its Unwrap panics
	fail := func(context.Context) error { return nilPointer }
	for name, fault := range map[string]app.Option{
		"start":    app.Invoke(func(lc fx.Lifecycle) { lc.Append(fx.Hook{OnStart: fail}) }),
		"task":     app.Task(fail),
		"Shutdown": app.Task(func(a *app.App) { a.Shutdown(nilPointer) }),
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, j *testkit.Journal) {
				a := quiet(app.Provide(func() *resourceA { return &resourceA{"a", j} }), fault)
				_ = a.Start(t.Context())
				testkit.ErrorContains(t, a.Wait(), "*fs.PathError")
				j.Expect(t, "close a")
			})
		})
	}
}
