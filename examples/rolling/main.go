// Command rolling is a service that can be restarted behind a load balancer
// without failing a request. Its test does that to two copies behind haproxy:
//
//	go test -tags haproxy ./rolling/
package main

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/systemd"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "the address of the API")
	admin := flag.String("admin", "127.0.0.1:8081", "the address of /livez and /readyz")
	delay := flag.Duration("drain-delay", 0, "how long to serve after turning unready (default: 5s under Kubernetes, otherwise none)")
	flag.Parse()

	app.Main(
		app.Provide(newRoutes),
		httpserver.Module[*http.ServeMux](httpserver.Config{Addr: *listen}),
		health.Module(health.Config{Addr: *admin, DrainDelay: *delay}),
		systemd.Module(systemd.Config{}),
	)
}

func newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /work", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(20 * time.Millisecond): // stands for the work
			fmt.Fprint(w, os.Getpid())
		case <-r.Context().Done():
			http.Error(w, "cancelled", http.StatusServiceUnavailable)
		}
	})
	return mux
}
