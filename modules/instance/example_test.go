package instance_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/instance"
)

func Example() {
	dataDir, _ := os.MkdirTemp("", "data")
	defer os.RemoveAll(dataDir)
	ctx := context.Background()

	onlyOne := instance.Module(instance.Config{File: filepath.Join(dataDir, "lock")})

	first := app.New(onlyOne)
	fmt.Println("first:", first.Start(ctx))
	defer first.Close(ctx)

	err := app.New(onlyOne).Start(ctx)
	if held, ok := errors.AsType[*instance.HeldError](err); ok {
		fmt.Println("second: refused by this process:", held.PID == os.Getpid())
	}
	// Output:
	// first: <nil>
	// second: refused by this process: true
}
