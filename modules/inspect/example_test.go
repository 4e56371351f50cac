package inspect_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/inspect"
)

type (
	Store struct{}
	API   struct{}
)

func NewStore() *Store      { return &Store{} }
func (*Store) Close() error { return nil }
func NewAPI(*Store) *API    { return &API{} }

var service = app.Options(app.Module("storage", app.Provide(NewStore)), app.Provide(NewAPI))

func ExampleModule() {
	app.Main(
		service,
		inspect.Module(inspect.Config{File: "last-exit.html"}),
	)
}

func ExampleHandler() {
	a := app.New(
		app.WithLogger(zap.NewNop()),
		service,
		health.Module(health.Config{Addr: "127.0.0.1:0"}),
		app.Provide(inspect.NewHandler),
		health.Mount[*inspect.Handler]("/inspect"),
	)
	ctx := context.Background()
	fmt.Println(a.Start(ctx), a.Close(ctx))
	// Output: <nil> <nil>
}

// The wiring can be written without running any constructor.
func ExampleWrite() {
	if err := inspect.Write(os.Stdout, app.New(service).Graph(), inspect.Mermaid); err != nil {
		log.Fatal(err)
	}
	// Output:
	// flowchart LR
	//     n1["#42;inspect#95;test.API"]
	//   subgraph m1 ["storage"]
	//     n0["#42;inspect#95;test.Store"]
	//   end
	//   n1 --> n0
}
