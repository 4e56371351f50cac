package app_test

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

type Database struct{}

func OpenDatabase() *Database { return &Database{} }

func (*Database) Close() error {
	fmt.Println("database closed")
	return nil
}

type Mailer struct{ db *Database }

func NewMailer(db *Database) *Mailer { return &Mailer{db: db} }

func (*Mailer) Start(context.Context) error {
	fmt.Println("mailer started")
	return nil
}

func (*Mailer) Stop(context.Context) error {
	fmt.Println("mailer stopped")
	return nil
}

type OrderPlaced struct{ ID int }

func (*Mailer) OnOrderPlaced(_ context.Context, order OrderPlaced) error {
	fmt.Println("mailing order", order.ID)
	return nil
}

// The application closes when its task is done. A service would have no task,
// and call app.Main to run until it is signalled.
func Example() {
	a := app.New(
		app.WithLogger(zap.NewNop()),
		app.Provide(OpenDatabase, NewMailer),
		app.Listen((*Mailer).OnOrderPlaced),
		app.Task(func(ctx context.Context, orders events.Publisher[OrderPlaced]) error {
			return orders.Publish(ctx, OrderPlaced{ID: 7})
		}),
	)
	fmt.Println("exit code", app.ExitCode(a.Run(context.Background())))
	// Output:
	// mailer started
	// mailing order 7
	// mailer stopped
	// database closed
	// exit code 0
}

// A start that fails closes whatever was built.
func ExampleApp_Start() {
	errNoServer := errors.New("no mail server")
	a := app.New(
		app.WithLogger(zap.NewNop()),
		app.Provide(OpenDatabase, func(*Database) (*Mailer, error) { return nil, errNoServer }),
	)
	fmt.Println(errors.Is(a.Start(context.Background()), errNoServer), a.State())
	// Output:
	// database closed
	// true closed
}

func ExampleApp_AddShutdownHook() {
	ctx := context.Background()
	a := app.New(app.WithLogger(zap.NewNop()), app.Provide(OpenDatabase))
	_, err := a.AddShutdownHook("deregister", func(context.Context) error {
		fmt.Println("left the service registry")
		return nil
	})
	fmt.Println(errors.Join(err, a.Start(ctx), a.Close(ctx)))
	// Output:
	// left the service registry
	// database closed
	// <nil>
}

func ExampleAll() {
	type Greeting string
	a := app.New(
		app.WithLogger(zap.NewNop()),
		app.Component(func() Greeting { return "world" }, app.Into[Greeting]()),
		app.Component(func() Greeting { return "hello" }, app.Into[Greeting](), app.Order(-1)),
		app.Task(func(greetings app.All[Greeting]) { fmt.Println(greetings) }),
	)
	fmt.Println(a.Run(context.Background()))
	// Output:
	// [hello world]
	// <nil>
}

// The mailer is ebb's, and the database is still provided by an fx module.
func ExampleFx() {
	legacy := fx.Module("legacy", fx.Provide(func(lc fx.Lifecycle) *Database {
		db := OpenDatabase()
		lc.Append(fx.StopHook(db.Close))
		return db
	}))

	ctx := context.Background()
	a := app.New(app.WithLogger(zap.NewNop()), app.Fx(legacy), app.Provide(NewMailer))
	fmt.Println(errors.Join(a.Start(ctx), a.Close(ctx)))
	// Output:
	// mailer started
	// mailer stopped
	// database closed
	// <nil>
}
