package health_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/health"
)

type Store struct{}

func NewStore() *Store { return new(Store) }

func (*Store) Ping(context.Context) error { return nil }

type Metrics struct{}

func NewMetrics() *Metrics { return new(Metrics) }

func (*Metrics) ServeHTTP(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "orders 3") }

func Example() {
	ctx := context.Background()
	var admin *health.Server
	a := app.New(
		app.Provide(NewStore, NewMetrics),
		health.Module(health.Config{Addr: "127.0.0.1:0"}),
		health.Check("store", (*Store).Ping),
		health.Mount[*Metrics]("GET /metrics"),
		app.Populate(&admin),
		app.WithLogger(zap.NewNop()),
	)
	if err := a.Start(ctx); err != nil {
		fmt.Println(err)
		return
	}

	for _, path := range []string{"/readyz", "/metrics"} {
		if resp, err := http.Get("http://" + admin.Addr().String() + path); err == nil {
			_, _ = io.Copy(os.Stdout, resp.Body)
			resp.Body.Close()
		}
	}
	fmt.Println("closed:", a.Close(ctx))
	// Output:
	// ok
	// store: ok
	// orders 3
	// closed: <nil>
}
