package grpcserver_test

import (
	"context"
	"fmt"
	"net"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/grpcserver"
)

// RPC stands in for *grpc.Server, which this module does not import.
type RPC struct{}

func (*RPC) Serve(ln net.Listener) error { _, err := ln.Accept(); return err }
func (*RPC) GracefulStop()               { fmt.Println("GracefulStop") }
func (*RPC) Stop()                       { fmt.Println("Stop") }

func Example() {
	ctx := context.Background()
	a := app.New(
		app.Provide(func() *RPC { return new(RPC) }),
		grpcserver.Module[*RPC](grpcserver.Config{Addr: "127.0.0.1:0"}),
		app.WithLogger(zap.NewNop()),
	)
	fmt.Println("started:", a.Start(ctx))
	fmt.Println("closed:", a.Close(ctx))
	// Output:
	// started: <nil>
	// GracefulStop
	// closed: <nil>
}
