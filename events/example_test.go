package events_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/ebb/ebb/events"
)

type OrderPlaced struct{ ID int }

func Example() {
	bus := events.NewBus()
	unsubscribe := events.Subscribe(bus, func(_ context.Context, e OrderPlaced) error {
		fmt.Println("order", e.ID)
		return nil
	})
	defer unsubscribe()

	fmt.Println(events.Publish(context.Background(), bus, OrderPlaced{ID: 1}))
	// Output:
	// order 1
	// <nil>
}

func ExampleOrder() {
	bus := events.NewBus()
	events.Subscribe(bus, func(context.Context, OrderPlaced) error {
		fmt.Println("audited")
		return nil
	})
	events.Subscribe(bus, func(context.Context, OrderPlaced) error {
		fmt.Println("checking stock")
		return errors.New("sold out")
	}, events.Order(-1), events.Name("stock"))

	fmt.Println(events.Publish(context.Background(), bus, OrderPlaced{ID: 1}))
	// Output:
	// checking stock
	// audited
	// listener stock of events_test.OrderPlaced: sold out
}

func ExampleAsync() {
	ctx := context.Background()
	bus := events.NewBus()
	events.Subscribe(bus, func(_ context.Context, e OrderPlaced) error {
		fmt.Println("mailed receipt", e.ID)
		return nil
	}, events.Async(64))

	orders := events.NewPublisher[OrderPlaced](bus)
	for id := range 3 {
		if err := orders.Publish(ctx, OrderPlaced{ID: id}); err != nil {
			fmt.Println(err)
		}
	}
	if err := bus.Close(ctx); err != nil { // waits for the queue
		fmt.Println(err)
	}
	// Output:
	// mailed receipt 0
	// mailed receipt 1
	// mailed receipt 2
}

func ExampleContextEvent() {
	bus := events.NewBus()
	events.Subscribe(bus, func(_ context.Context, e events.ContextEvent) error {
		fmt.Printf("%T\n", e)
		return nil
	})

	_ = events.Publish(context.Background(), bus, events.ContextStarted{})
	_ = events.Publish(context.Background(), bus, OrderPlaced{})
	// Output: events.ContextStarted
}
