package config_test

import (
	"context"
	"fmt"
	"net/http"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/config"
	"github.com/ebb/ebb/modules/health"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/pool"
	"github.com/ebb/ebb/modules/schedule"
)

type Settings struct {
	HTTP    httpserver.Config
	Admin   health.Config
	Pool    pool.Config
	Cleanup schedule.Job
}

type Carts struct{}

func (*Carts) Expire(context.Context) error { return nil }

// One struct holds the settings of several modules.
func Example_modules() {
	a := app.New(
		config.Module(config.Source[Settings]{File: "testdata/service.yaml", EnvPrefix: "SERVICE"}),
		httpserver.ModuleFrom[*http.ServeMux](func(s Settings) httpserver.Config { return s.HTTP }),
		health.ModuleFrom(func(s Settings) health.Config { return s.Admin }),
		pool.ModuleFrom(func(s Settings) pool.Config { return s.Pool }),
		schedule.AddFrom(func(s Settings) schedule.Job { return s.Cleanup }, (*Carts).Expire),
		app.Provide(http.NewServeMux, func() *Carts { return new(Carts) }),
		app.Task(func(s Settings) {
			fmt.Println(s.HTTP.IdleTimeout, s.Admin.CheckTimeout, s.Pool.Workers, s.Cleanup.Cron)
		}),
	)
	if err := a.Run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output: 1m0s 500ms 8 @hourly
}
