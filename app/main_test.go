package app_test

import (
	"context"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bubble runs a test in virtual time, with a journal of its own.
func bubble(t *testing.T, test func(t *testing.T, j *testkit.Journal)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, &testkit.Journal{}) })
}

// quiet returns an application that logs nothing.
func quiet(opts ...app.Option) *app.App {
	return app.New(app.WithLogger(zap.NewNop()), app.Options(opts...))
}

// cycle starts and closes an application, and expects no error.
func cycle(t *testing.T, opts ...app.Option) {
	t.Helper()
	a := quiet(opts...)
	testkit.NoError(t, a.Start(t.Context()))
	testkit.NoError(t, a.Close(t.Context()))
}

// service records its steps. Its type parameter only makes types that differ.
type service[T any] struct {
	name string
	j    *testkit.Journal
}

func (s *service[T]) Start(ctx context.Context) error   { return s.j.Step("start " + s.name)(ctx) }
func (s *service[T]) Stop(ctx context.Context) error    { return s.j.Step("stop " + s.name)(ctx) }
func (s *service[T]) Dispose(ctx context.Context) error { return s.j.Step("dispose " + s.name)(ctx) }

// resource only has to be closed.
type resource[T any] struct {
	name string
	j    *testkit.Journal
}

func (r *resource[T]) Close() error {
	r.j.Add("close " + r.name)
	return nil
}

type (
	tagA struct{}
	tagB struct{}
	tagC struct{}
	tagD struct{}

	serviceA  = service[tagA]
	serviceB  = service[tagB]
	serviceC  = service[tagC]
	serviceD  = service[tagD]
	resourceA = resource[tagA]
	resourceB = resource[tagB]
	resourceC = resource[tagC]
)
