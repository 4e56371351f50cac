package lifecycle_test

import (
	"context"
	"fmt"

	"github.com/ebb/ebb/lifecycle"
)

func ExampleGraph() {
	say := func(text string) func(context.Context) error {
		return func(context.Context) error {
			fmt.Println(text)
			return nil
		}
	}

	graph := lifecycle.NewGraph(lifecycle.Config{})
	database := graph.Add(lifecycle.Node{
		Name:  "database",
		Hooks: []lifecycle.Hook{{Dispose: say("close the database")}},
	})
	graph.Add(lifecycle.Node{
		Name:      "server",
		DependsOn: []*lifecycle.Handle{database},
		Hooks:     []lifecycle.Hook{{Start: say("start the server"), Stop: say("stop the server")}},
	})

	if err := graph.Start(context.Background()); err != nil {
		fmt.Println(err)
	}
	if err := graph.Close(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// start the server
	// stop the server
	// close the database
}
