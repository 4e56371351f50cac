package wiring_test

import (
	"context"
	"errors"
	"testing"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/internal/testkit"
)

// consumer blocks in Start.
type consumer struct{}

func (*consumer) Label() string                   { return "consumer" }
func (*consumer) Start(ctx context.Context) error { <-ctx.Done(); return nil }

type fakeConsumer struct{ consumer }

var errNotReady = errors.New("not ready")

func (*fakeConsumer) Start(context.Context) error { return errNotReady }
func (*fakeConsumer) Stop(context.Context) error  { return nil }

var consuming = app.Component(pointerTo[consumer], app.As[store](), app.Supervised())

func TestFakesStartIsNotTakenToBlock(t *testing.T) {
	for name, fake := range map[string]any{
		"by its own type": app.Component(pointerTo[fakeConsumer], app.As[store]()),
		"by an interface": func() store { return &fakeConsumer{} },
	} {
		t.Run(name, func(t *testing.T) {
			a := quiet(consuming, app.Override(fake))
			defer func() { _ = a.Close(t.Context()) }()
			testkit.ErrorContains(t, a.Start(t.Context()), "start ", errNotReady.Error())
		})
	}
}

type primed struct{ j *journal }

func (p *primed) Start(ctx context.Context) error { return p.j.Step("start")(ctx) }
func (p *primed) Run(ctx context.Context) error   { <-ctx.Done(); return p.j.Step("ran")(ctx) }

func TestSupervisedStartNeedsNoStop(t *testing.T) {
	cycle(t, app.Component(func(j *journal) *primed { return &primed{j} }, app.Supervised())).Expect(t, "start", "ran")
}

func TestOverrideOfTheSameTypeStillBlocksInStart(t *testing.T) {
	for _, override := range []any{pointerTo[consumer], func() store { return &consumer{} }} {
		a := quiet(consuming, app.Override(override))
		testkit.NoError(t, a.Start(t.Context()))
		for _, c := range a.Graph().Components {
			if len(c.ClosedBy) == 0 || c.ClosedBy[0] != "cancel Start(ctx)" {
				t.Errorf("%s is closed by %v", c.Name, c.ClosedBy)
			}
		}
		testkit.NoError(t, a.Close(t.Context()))
	}
}

// borrowedLoop is run by the application, and closed by somebody else.
type borrowedLoop struct{ j *journal }

func (l *borrowedLoop) Run(ctx context.Context) error { <-ctx.Done(); return l.j.Step("ran")(ctx) }
func (l *borrowedLoop) Close()                        { l.j.Add("closed") }

func TestUnmanagedIsRunOnlyIfItIsStatedToBeSupervised(t *testing.T) {
	borrow := func(j *journal) *borrowedLoop { return &borrowedLoop{j} }
	runAll(t, map[string]expect{
		"stated":      given(app.Component(borrow, app.Supervised(), app.Unmanaged())).then("ran"),
		"an override": given(app.Component(borrow, app.Supervised()), app.Override(app.Component(borrow, app.Unmanaged()))).then(),
	})
}
