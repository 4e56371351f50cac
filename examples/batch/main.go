// Batch stores uploaded data files and loads their rows into SQLite, each file
// exactly once, however the process is ended. See README.md.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/examples/batch/plugin/csv"
	"github.com/ebb/ebb/examples/batch/plugin/jsonl"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/config"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/inspect"
	"github.com/ebb/ebb/modules/instance"
	"github.com/ebb/ebb/modules/pool"
	"github.com/ebb/ebb/modules/schedule"
	"github.com/ebb/ebb/modules/systemd"
)

func main() {
	data := flag.String("data", "batch-data", "the `folder` that holds everything")
	listen := flag.String("listen", "127.0.0.1:8080", "the `address` for jobs")
	admin := flag.String("admin", "127.0.0.1:8081", "the `address` for /livez, /readyz and /inspect")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	app.Main(wiring(DataDir(*data), *listen, *admin))
}

// wiring is all of the program's life-cycle code.
func wiring(data DataDir, listen, admin string) app.Option {
	return app.Options(
		instance.Module(instance.Config{File: data.Path("lock")}),
		config.Module(config.Source[Settings]{
			Defaults: defaultSettings, File: data.Path("batch.yaml"), Optional: true, EnvPrefix: "BATCH",
		}),
		csv.Module,
		jsonl.Module,

		app.Supply(data),
		app.Provide(OpenStore, LoadCodes, NewPlugins, OpenSpool, NewInbox, NewAPI),
		app.Component(NewProcessor, app.Supervised(), app.InPhase(lifecycle.PhaseLate)),

		pool.ModuleFrom(func(s Settings) pool.Config { return pool.Config{Workers: s.Workers, Queue: 1} }),
		schedule.AddFrom(func(s Settings) schedule.Job { return schedule.Job{Every: s.InboxEvery} }, (*Inbox).Sweep),
		httpserver.Module[*API](httpserver.Config{Addr: listen}),
		health.Module(health.Config{Addr: admin}),
		health.Check("database", (*Store).Ping),
		app.Provide(inspect.NewHandler),
		health.Mount[*inspect.Handler]("/inspect"),
		systemd.Module(systemd.Config{}),
	)
}

// DataDir is the folder that holds the lock, the database and all files.
type DataDir string

// Path returns the path of something in the folder.
func (d DataDir) Path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}
