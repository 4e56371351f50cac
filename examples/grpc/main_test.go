package main

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap/zaptest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/modules/grpcserver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var anyPort = grpcserver.Config{Addr: "127.0.0.1:0"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start starts an application, which the test must close itself to see the error.
func start(t *testing.T, cfg grpcserver.Config, opts ...app.Option) (*app.App, net.Addr) {
	t.Helper()
	var server *grpcserver.Server[*grpc.Server]
	a := app.New(app.WithLogger(zaptest.NewLogger(t)), app.Options(opts...), grpcserver.Module[*grpc.Server](cfg), app.Populate(&server))
	t.Cleanup(func() { _ = a.Close(context.Background()) })
	must(t, a.Start(t.Context()))
	return a, server.Addr()
}

func dial(t *testing.T, addr net.Addr, creds credentials.TransportCredentials) pb.HealthClient {
	t.Helper()
	conn, err := grpc.NewClient("passthrough:///"+addr.String(), grpc.WithTransportCredentials(creds), grpc.WithNoProxy())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return pb.NewHealthClient(conn)
}

func check(t *testing.T, client pb.HealthClient) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := client.Check(t.Context(), &pb.HealthCheckRequest{})
		result <- err
	}()
	return result
}

// service is a dependency of the server whose calls do as the test says.
type service struct {
	pb.UnimplementedHealthServer
	work    func(context.Context, *grpcserver.Drain[*grpc.Server]) error
	drain   *grpcserver.Drain[*grpc.Server]
	entered chan struct{}
	running atomic.Int32
}

func (s *service) Check(ctx context.Context, _ *pb.HealthCheckRequest) (*pb.HealthCheckResponse, error) {
	s.running.Add(1)
	defer s.running.Add(-1)
	close(s.entered)
	return &pb.HealthCheckResponse{}, s.work(ctx, s.drain)
}

var errClosedInUse = errors.New("the service closed during a call")

func (s *service) Close() error {
	if s.running.Load() > 0 {
		return errClosedInUse
	}
	return nil
}

// callInFlight starts an application and a call that has reached work.
func callInFlight(t *testing.T, budget time.Duration, work func(context.Context, *grpcserver.Drain[*grpc.Server]) error) (*app.App, <-chan error) {
	entered := make(chan struct{})
	a, addr := start(t, anyPort, app.CloseTimeout(budget), app.Provide(
		func(drain *grpcserver.Drain[*grpc.Server]) *service {
			return &service{work: work, drain: drain, entered: entered}
		},
		func(s *service) *grpc.Server {
			server := grpc.NewServer(grpc.WaitForHandlers(true)) // which makes Stop block too
			pb.RegisterHealthServer(server, s)
			return server
		}))
	result := check(t, dial(t, addr, insecure.NewCredentials()))
	<-entered
	return a, result
}

func TestCallInFlightFinishesWithALiveContext(t *testing.T) {
	a, result := callInFlight(t, time.Minute, func(ctx context.Context, drain *grpcserver.Drain[*grpc.Server]) error {
		<-drain.Done()
		time.Sleep(100 * time.Millisecond)
		return ctx.Err()
	})
	must(t, a.Close(t.Context()))
	must(t, <-result)
}

func TestCallIsCutAtTheDeadlineAndAwaitedBeforeItsServiceCloses(t *testing.T) {
	t.Parallel()
	a, result := callInFlight(t, 4*time.Second, func(ctx context.Context, _ *grpcserver.Drain[*grpc.Server]) error {
		<-ctx.Done()
		time.Sleep(10 * time.Millisecond)
		return nil
	})
	if err := a.Close(t.Context()); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errClosedInUse) {
		t.Errorf("closed with %v", err)
	}
	if err := <-result; status.Code(err) != codes.Unavailable {
		t.Errorf("the client got %v", err)
	}
}

func TestCloseEndsEvenIfAHandlerBlocksStop(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	a, result := callInFlight(t, time.Second, func(context.Context, *grpcserver.Drain[*grpc.Server]) error {
		<-release
		return nil
	})
	if err := a.Close(t.Context()); !errors.Is(err, errClosedInUse) {
		t.Errorf("closed with %v, want the service to have been closed regardless", err)
	}
	if err := <-result; status.Code(err) != codes.Unavailable {
		t.Errorf("the client got %v", err)
	}
}

func TestStreamIsToldToEnd(t *testing.T) {
	a, addr := start(t, anyPort, app.Provide(newServer))
	stream, err := dial(t, addr, insecure.NewCredentials()).Watch(t.Context(), &pb.HealthCheckRequest{})
	must(t, err)
	_, err = stream.Recv()
	must(t, err)

	must(t, a.Close(t.Context()))
	if _, err := stream.Recv(); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("the stream ended with %v", err)
	}
}

// Left to gRPC, a silent connection would last two minutes, and Close would fail.
func TestSilentAndIdleConnectionsDoNotHoldUpTheDrain(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	trusting := web.Client().Transport.(*http.Transport).TLSClientConfig
	for name, creds := range map[string]struct {
		server, client credentials.TransportCredentials
	}{
		"plain": {insecure.NewCredentials(), insecure.NewCredentials()},
		"TLS":   {credentials.NewTLS(&tls.Config{Certificates: web.TLS.Certificates}), credentials.NewTLS(trusting)},
	} {
		t.Run(name, func(t *testing.T) {
			a, addr := start(t, anyPort, app.Provide(func() *grpc.Server { return grpc.NewServer(grpc.Creds(creds.server)) }))
			for _, greeting := range []string{"", "P"} {
				silent, err := net.Dial("tcp", addr.String())
				must(t, err)
				defer silent.Close()
				_, err = io.WriteString(silent, greeting)
				must(t, err)
			}
			// Connections are accepted in order, so an answer shows that all have been.
			if err := <-check(t, dial(t, addr, creds.client)); status.Code(err) != codes.Unimplemented {
				t.Fatal(err)
			}
			must(t, a.Close(t.Context()))
		})
	}
}

func TestTakenPortFailsTheStart(t *testing.T) {
	_, addr := start(t, anyPort, app.Provide(newServer))
	second := app.New(app.WithLogger(zaptest.NewLogger(t)), app.Provide(newServer),
		grpcserver.Module[*grpc.Server](grpcserver.Config{Addr: addr.String()}))
	if err := second.Start(t.Context()); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("started with %v", err)
	}
}

func TestDeadListenerClosesTheApplication(t *testing.T) {
	ln, err := net.Listen("tcp", anyPort.Addr)
	must(t, err)
	a, addr := start(t, grpcserver.Config{Listener: ln}, app.Provide(newServer))
	must(t, <-check(t, dial(t, addr, insecure.NewCredentials())))
	must(t, ln.Close())
	if err := a.Wait(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("closed with %v", err)
	}
}

func TestStartAfterStopIsRefused(t *testing.T) {
	a, _ := start(t, anyPort, app.Provide(newServer))
	must(t, a.Stop(t.Context()))
	if err := a.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot start again") {
		t.Errorf("started with %v", err)
	}
}

// probe is a component that nothing depends on.
type probe struct{ look func() error }

func (p *probe) Start(context.Context) error { return p.look() }
func (p *probe) Stop(context.Context) error  { return p.look() }

func TestTwoServersStartLastAndDrainFirst(t *testing.T) {
	type internal struct{ *grpc.Server }
	var first *grpcserver.Server[*grpc.Server]
	var second *grpcserver.Server[internal]
	neitherIsUp := func() error {
		for _, addr := range []net.Addr{first.Addr(), second.Addr()} {
			if addr == nil {
				continue
			}
			if c, err := net.Dial("tcp", addr.String()); err == nil {
				return errors.Join(errors.New("a server is up while another component is not"), c.Close())
			}
		}
		return nil
	}
	apptest.Start(t,
		app.Provide(newServer, func() internal { return internal{grpc.NewServer()} }, func() *probe { return &probe{neitherIsUp} }),
		grpcserver.Module[*grpc.Server](anyPort),
		app.Supply(anyPort.Addr),
		grpcserver.ModuleFrom[internal](func(addr string) grpcserver.Config { return grpcserver.Config{Addr: addr} }),
		app.Populate(&first, &second),
	)
	must(t, <-check(t, dial(t, first.Addr(), insecure.NewCredentials())))
	if err := <-check(t, dial(t, second.Addr(), insecure.NewCredentials())); status.Code(err) != codes.Unimplemented {
		t.Errorf("the second server answered %v", err)
	}
}
