// Package shop makes up applications for the page to show. Their components do
// nothing but take time.
package shop

import (
	"context"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/lifecycle"
)

// Gate holds up one component's Stop until it is closed, whatever the context.
type Gate chan struct{}

// service takes a number of milliseconds to start.
type service struct {
	millis int
	gate   Gate
}

func pause(millis int) { time.Sleep(time.Duration(millis) * time.Millisecond) }

func (s service) Start(context.Context) error { pause(s.millis); return nil }

func (s service) Stop(context.Context) error {
	if pause(s.millis / 4); s.gate != nil {
		<-s.gate
	}
	return nil
}

type connection struct{}

func (connection) Close() error { pause(15); return nil }

type (
	config     struct{}
	database   struct{ connection }
	migrations struct{ service }
	cache      struct{ connection }
	products   struct{}
	index      struct{ service }
	gateway    struct{ connection }
	orders     struct{}
	outbox     struct{ service }
	mailer     struct{ service }
	router     struct{}
	server     struct{ service }

	orderPlaced struct{}
)

func loadConfig() *config                                                { pause(12); return &config{} }
func openDatabase(context.Context, *config) *database                    { pause(180); return &database{} }
func newMigrations(*database) *migrations                                { return &migrations{service{millis: 240}} }
func dialCache(context.Context, *config) *cache                          { pause(70); return &cache{} }
func newProducts(*migrations, *cache) *products                          { return &products{} }
func newIndex(*products) *index                                          { return &index{service{millis: 520}} }
func dialGateway(context.Context, *config) *gateway                      { pause(130); return &gateway{} }
func newOrders(*outbox, *gateway, events.Publisher[orderPlaced]) *orders { return &orders{} }
func newMailer(*config) *mailer                                          { return &mailer{service{millis: 150}} }
func newRouter(*index, *orders) *router                                  { return &router{} }
func newServer(*router) *server                                          { return &server{service{millis: 40}} }
func (*mailer) onOrderPlaced(context.Context, orderPlaced) error         { return nil }

func (g Gate) newOutbox(*migrations) *outbox { return &outbox{service{millis: 90, gate: g}} }

// Small has a dozen components. Its start waits longest for the index, and its
// outbox does not stop until gate is closed.
func Small(gate Gate) app.Option {
	return app.Options(
		app.Provide(loadConfig),
		app.Module("storage", app.Provide(openDatabase, newMigrations, dialCache)),
		app.Module("catalog", app.Provide(newProducts, newIndex)),
		app.Module("payments", app.Provide(dialGateway)),
		app.Module("orders", app.Provide(newOrders, gate.newOutbox)),
		app.Module("mail", app.Provide(newMailer), app.Listen((*mailer).onOrderPlaced)),
		app.Module("api", app.Provide(newRouter), app.Component(newServer, app.InPhase(lifecycle.PhaseLate))),
	)
}
