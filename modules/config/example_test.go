package config_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/config"
)

type Shop struct {
	Greeting string
	Database struct {
		MaxConns     int
		QueryTimeout time.Duration
	}
}

func ShopDefaults() (s Shop) {
	s.Database.MaxConns = 10
	return s
}

func (s Shop) Validate() error {
	if s.Database.MaxConns < 1 {
		return errors.New("database.max_conns must be at least 1")
	}
	return nil
}

func Example() {
	a := app.New(
		config.Module(config.Source[Shop]{Defaults: ShopDefaults, File: "testdata/shop.yaml", EnvPrefix: "SHOP"}),
		app.Task(func(shop Shop) { fmt.Printf("%+v\n", shop) }),
		app.On(func(_ context.Context, e config.Changed[Shop]) error {
			fmt.Println("the greeting is now", e.New.Greeting)
			return nil
		}),
	)
	if err := a.Run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output: {Greeting:Welcome Database:{MaxConns:10 QueryTimeout:2s}}
}
