// Package grpcserver serves an injected *grpc.Server as part of an application:
// it starts last and drains first, through GracefulStop and, at the deadline,
// Stop. It knows the server only as a [Service], so it does not import gRPC.
package grpcserver
