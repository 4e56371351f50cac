package systemd_test

import (
	"context"
	"fmt"
	"net/http"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/systemd"
)

// Under systemd this serves the socket named "api". Elsewhere it binds the address.
func Example() {
	ctx := context.Background()
	a := app.New(
		app.Provide(http.NewServeMux),
		systemd.Module(systemd.Config{}),
		httpserver.ModuleFrom[*http.ServeMux](func(s *systemd.Sockets) httpserver.Config {
			return httpserver.Config{Addr: "127.0.0.1:0", Listener: s.Listener("api")}
		}),
		app.WithLogger(zap.NewNop()),
	)
	fmt.Println("started:", a.Start(ctx))
	fmt.Println("closed:", a.Close(ctx))
	// Output:
	// started: <nil>
	// closed: <nil>
}
