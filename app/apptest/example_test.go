package apptest_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/modules/httpserver"
)

type (
	Payments interface{ Charge(cents int) error }
	Bank     struct{}
	FakeBank struct{ Charged int }

	OrderPlaced struct{ Cents int }
	Shop        struct {
		payments Payments
		placed   events.Publisher[OrderPlaced]
	}
)

func NewBank() *Bank           { panic("no bank in a test") }
func (*Bank) Charge(int) error { return nil }

func (b *FakeBank) Charge(cents int) error {
	b.Charged += cents
	return nil
}

func NewShop(payments Payments, placed events.Publisher[OrderPlaced]) *Shop {
	return &Shop{payments, placed}
}

func (s *Shop) Order(ctx context.Context, cents int) error {
	if err := s.payments.Charge(cents); err != nil {
		return err
	}
	return s.placed.Publish(ctx, OrderPlaced{cents})
}

var Module = app.Module("shop", app.Provide(NewShop), app.Component(NewBank, app.As[Payments]()))

func TestOrder(t *testing.T) {
	t.Parallel()
	bank, placed := &FakeBank{}, apptest.Record[OrderPlaced]()
	a := apptest.Start(t, Module, placed, app.Override(func() Payments { return bank }))

	if err := apptest.Get[*Shop](a).Order(t.Context(), 250); err != nil {
		t.Fatal(err)
	}
	if bank.Charged != 250 || len(placed.Events()) != 1 {
		t.Errorf("charged %d, and published %v", bank.Charged, placed.Events())
	}
}

func TestWiring(t *testing.T) {
	if err := app.Validate(Module); err != nil {
		t.Fatal(err)
	}
}

type (
	Tick  struct{}
	Clock struct{ ticks events.Publisher[Tick] }
)

func NewClock(ticks events.Publisher[Tick]) *Clock { return &Clock{ticks} }

func (c *Clock) Run(ctx context.Context) error {
	for hourly := time.Tick(time.Hour); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-hourly:
			if err := c.ticks.Publish(ctx, Tick{}); err != nil {
				return err
			}
		}
	}
}

func TestClockTicksHourly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ticks := apptest.Record[Tick]()
		apptest.Start(t, app.Component(NewClock, app.Supervised()), ticks)

		began := time.Now()
		ticks.Wait(t, 24, 48*time.Hour)
		if took := time.Since(began); took != 24*time.Hour {
			t.Errorf("24 ticks took %v", took)
		}
	})
}

func NewMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/ping", func(http.ResponseWriter, *http.Request) {})
	return mux
}

func TestServer(t *testing.T) {
	a := apptest.Start(t, app.Provide(NewMux), httpserver.Module[*http.ServeMux](httpserver.Config{Addr: "127.0.0.1:0"}))
	addr := apptest.Get[*httpserver.Server[*http.ServeMux]](a).Addr()

	response, err := http.Get("http://" + addr.String() + "/ping")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("got %s", response.Status)
	}
}

func ExampleStart() {
	t := &fakeTest{} // in a test, its *testing.T
	defer t.end()

	bank := &FakeBank{}
	a := apptest.Start(t, Module, app.Override(func() Payments { return bank }))
	fmt.Println(apptest.Get[*Shop](a).Order(context.Background(), 250), bank.Charged)
	// Output: <nil> 250
}

func ExampleRecord() {
	t := &fakeTest{} // in a test, its *testing.T
	defer t.end()

	placed := apptest.Record[OrderPlaced]()
	a := apptest.Start(t, Module, placed, app.Override(func() Payments { return &FakeBank{} }))
	fmt.Println(apptest.Get[*Shop](a).Order(context.Background(), 250), placed.Events())
	// Output: <nil> [{250}]
}
