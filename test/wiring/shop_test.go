package wiring_test

import (
	"context"
	"io"

	"go.uber.org/fx"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	billing "github.com/ebb/ebb/test/wiring/internal/billing/config"
)

// The golden files name the functions and lines of this small application.

type (
	Config  struct{}
	DB      struct{}
	Mailer  struct{}
	Report  struct{}
	Orders  struct{}
	Billing struct{}
	Router  struct{}

	Sender   interface{ Send() }
	SMTP     struct{}
	FakeSMTP struct{}

	Route      interface{ Path() string }
	HomePage   struct{}
	Middleware interface{ Wrap() }
	Box[T any] struct{ Value T }
)

func (*SMTP) Send()                     {}
func (*SMTP) Run(context.Context) error { return nil }
func (*FakeSMTP) Send()                 {}
func (*HomePage) Path() string          { return "/" }
func (*HomePage) Wrap()                 {}

func (*Mailer) OnReport(context.Context, Report) error { return nil }

func LoadConfig() Config               { return Config{} }
func NewConfig() *Config               { return &Config{} }
func OpenDB(*Config) *DB               { return &DB{} }
func OpenReplica(*Config) *DB          { return &DB{} }
func OpenWithCopy(Config) *DB          { return &DB{} }
func OpenBilling(*billing.Config) *DB  { return &DB{} }
func NewSMTP() *SMTP                   { return &SMTP{} }
func MakeSMTP() SMTP                   { return SMTP{} }
func NewSender() Sender                { return &SMTP{} }
func NewFakeSMTP() *FakeSMTP           { return &FakeSMTP{} }
func NewMailer(Sender) *Mailer         { return &Mailer{} }
func NewOrders(*Billing) *Orders       { return &Orders{} }
func NewBilling(*Orders) *Billing      { return &Billing{} }
func NewHomePage() *HomePage           { return &HomePage{} }
func NewRouter(app.All[Route]) *Router { return &Router{} }
func NewSitemap(app.All[Route]) Route  { return &HomePage{} }
func NewBox[T any](v T) *Box[T]        { return &Box[T]{v} }
func TraceDB(db *DB) *DB               { return db }
func AuditDB(db *DB, _ *Report) *DB    { return db }
func Migrate(*DB) error                { return nil }

// NewReport has no prologue, so its code begins below its func line.
func NewReport(*DB, *Mailer) *Report {
	// A comment and a blank line come first.

	return NewNil[Report]()
}

func NewNil[T any]() *T { return nil }

func NewLateContext(*Config, context.Context) *DB { return &DB{} }
func NewCopiedLogger(zap.Logger) *DB              { return &DB{} }
func NewCleanupFirst() (func(), *DB)              { return func() {}, &DB{} }
func NewCleanupLast() (*DB, func())               { return &DB{}, func() {} }
func NewTwoConfigs() (*Config, *Config)           { return &Config{}, &Config{} }

type (
	ReplicaParams struct {
		fx.In
		DB *DB `name:"replica"`
	}
	OptionalParams struct {
		fx.In
		DB *DB `optional:"true"`
	}
	RouteParams struct {
		fx.In
		Routes []Route `group:"routes"`
	}
	HiddenParams struct {
		fx.In
		config *Config //nolint:unused // the mistake
	}
	Connections struct {
		fx.Out
		DB *DB
	}
)

func NewExport(ReplicaParams) *Report { return &Report{} }
func NewStats(OptionalParams) *Report { return &Report{} }
func NewMux(RouteParams) *Router      { return &Router{} }
func OpenHidden(HiddenParams) *DB     { return &DB{} }
func OpenAll() *Connections           { return &Connections{} }
func (*Config) OpenDB(io.Writer) *DB  { return &DB{} }

func configModule() app.Option { return app.Module("config", app.Provide(NewConfig)) }

var openLiteral = func(*Config) *DB { return &DB{} }
