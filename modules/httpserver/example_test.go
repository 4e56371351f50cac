package httpserver_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/httpserver"
)

func newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: hello\n\n")
		_ = http.NewResponseController(w).Flush()

		<-r.Context().Done() // the client has gone, or the server is draining
		fmt.Fprint(w, "data: goodbye\n\n")
	})
	return mux
}

func Example() {
	ctx := context.Background()
	var server *httpserver.Server[*http.ServeMux]
	a := app.New(
		app.Provide(newRoutes),
		httpserver.Module[*http.ServeMux](httpserver.Config{Addr: "127.0.0.1:0"}),
		app.Populate(&server),
		app.WithLogger(zap.NewNop()),
	)
	if err := a.Start(ctx); err != nil {
		fmt.Println(err)
		return
	}

	resp, err := http.Get("http://" + server.Addr().String() + "/events")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer resp.Body.Close()

	fmt.Println("closed:", a.Close(ctx))
	_, _ = io.Copy(os.Stdout, resp.Body)
	// Output:
	// closed: <nil>
	// data: hello
	//
	// data: goodbye
}

func ExampleModuleFrom() {
	type Settings struct{ Listen string }

	fmt.Println(app.Validate(
		app.Supply(Settings{Listen: "127.0.0.1:9000"}),
		app.Provide(newRoutes),
		httpserver.ModuleFrom[*http.ServeMux](func(s Settings) httpserver.Config {
			return httpserver.Config{Addr: s.Listen}
		}),
	))
	// Output: <nil>
}
