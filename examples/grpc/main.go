// Command grpc serves gRPC's standard health service, whose Watch stream never
// ends by itself. Ctrl-C tells the streams to end, and so closes at once.
package main

import (
	"context"
	"errors"
	"flag"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/grpcserver"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:50051", "the address to serve on")
	flag.Parse()
	app.Main(
		app.Provide(newServer),
		grpcserver.Module[*grpc.Server](grpcserver.Config{Addr: *addr}),
	)
}

func newServer(drain *grpcserver.Drain[*grpc.Server]) *grpc.Server {
	server := grpc.NewServer(grpc.StreamInterceptor(endStreams(drain)))
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	return server
}

// endStreams cancels each stream's context when the drain begins, and gives its
// client the status that means "try another server".
func endStreams(drain *grpcserver.Drain[*grpc.Server]) grpc.StreamServerInterceptor {
	return func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		ctx, cancel := drain.Context(stream.Context())
		defer cancel()
		err := handle(service, contextStream{stream, ctx})
		if err != nil && errors.Is(context.Cause(ctx), grpcserver.ErrDraining) {
			return status.Error(codes.Unavailable, "the server is shutting down")
		}
		return err
	}
}

type contextStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s contextStream) Context() context.Context { return s.ctx }
