// Command websocket echoes WebSocket messages. On Ctrl-C it tells each client
// that it is going away, and waits for the closing handshake.
package main

import (
	"context"
	"flag"
	"net/http"

	"github.com/coder/websocket"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/httpserver"
)

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()
	app.Main(
		app.Supply(http.HandlerFunc(echo)),
		httpserver.Module[http.HandlerFunc](httpserver.Config{Addr: *addr}),
	)
}

func echo(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer conn.CloseNow() //nolint:errcheck // it may be closed already

	// The drain cancels the request's context. Reading with that context would
	// drop the connection before the close frame could be sent.
	defer context.AfterFunc(r.Context(), func() {
		_ = conn.Close(websocket.StatusGoingAway, "shutting down")
	})()
	ctx := context.WithoutCancel(r.Context())
	for {
		kind, message, err := conn.Read(ctx)
		if err != nil || conn.Write(ctx, kind, message) != nil {
			return
		}
	}
}
