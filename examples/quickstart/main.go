// Quickstart is a small service that loses nothing when it is told to stop. An
// HTTP server takes notes, a writer buffers them, and SQLite keeps them.
package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

// Config is the service's settings.
type Config struct {
	Listen   string
	Database string
}

func main() {
	var config Config
	flag.StringVar(&config.Listen, "listen", "127.0.0.1:0", "the address to listen on; port 0 is any free one")
	flag.StringVar(&config.Database, "db", "notes.db", "the SQLite file")
	flag.Parse()

	app.Main(
		app.Supply(config),
		app.Provide(OpenDatabase, NewWriter),
		app.Component(NewServer, app.Supervised()),
		app.Listen((*Server).OnStarted),
		app.On(func(_ context.Context, e Flushed) error {
			fmt.Printf("flushed %d notes\n", e.Notes)
			return nil
		}),
		app.On(func(context.Context, events.ContextClosed) error {
			fmt.Println("ContextClosed: everything still works; now closing in reverse order")
			return nil
		}),
	)
}
