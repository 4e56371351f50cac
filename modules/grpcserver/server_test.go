package grpcserver_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/grpcserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

// These tests cover what real gRPC will not do on demand. The rest are in examples/grpc.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fake struct{ graceful, stop func() }

func (*fake) Serve(ln net.Listener) error {
	for {
		if _, err := ln.Accept(); err != nil {
			return err
		}
	}
}
func (f *fake) GracefulStop() { f.graceful() }
func (f *fake) Stop()         { f.stop() }

func TestCloseGoesOnWhenBothStopsBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stopped, closed atomic.Bool
		release := make(chan struct{})
		defer close(release)
		pipes := st.NewPipes()
		a := st.New(t,
			app.Provide(
				func() *st.Closer { return &st.Closer{OnClose: func() { closed.Store(true) }} },
				func(*st.Closer) *fake { return &fake{func() { <-release }, func() { stopped.Store(true); <-release }} }),
			grpcserver.Module[*fake](grpcserver.Config{Listener: pipes}),
		)
		testkit.NoError(t, a.Start(t.Context()))
		client, err := pipes.Dial(t.Context(), "", "")
		testkit.NoError(t, err)
		defer client.Close()

		began := time.Now()
		err = a.Close(t.Context())
		testkit.ErrorContains(t, err, "cut 1 connection", "has still not returned")
		if took := time.Since(began); !errors.Is(err, context.DeadlineExceeded) || took >= 20*time.Second {
			t.Errorf("closing took %v and returned %v", took, err)
		}
		if !stopped.Load() || !closed.Load() {
			t.Errorf("Stop was called: %v; the dependency closed: %v", stopped.Load(), closed.Load())
		}
		if _, err := client.Read(make([]byte, 1)); err == nil {
			t.Error("the connection is still open")
		}
		if _, err := pipes.Dial(t.Context(), "", ""); err == nil {
			t.Error("the listener is still open")
		}
	})
}

func TestStopIsNotCalledAfterACleanDrain(t *testing.T) {
	var graceful atomic.Int32
	a := apptest.Start(t,
		app.Supply(&fake{func() { graceful.Add(1) }, func() { t.Error("Stop was called") }}),
		grpcserver.Module[*fake](grpcserver.Config{Addr: st.AnyPort}))
	testkit.NoError(t, a.Close(t.Context()))
	if n := graceful.Load(); n != 1 {
		t.Errorf("GracefulStop was called %d times", n)
	}
}

func TestMistakes(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(grpcserver.ModuleFrom[*fake, int](nil)), "function is nil")
	a := st.New(t, app.Provide(func() *fake { return nil }), grpcserver.Module[*fake](grpcserver.Config{Addr: st.AnyPort}))
	testkit.ErrorContains(t, a.Start(t.Context()), "server is nil")
}
