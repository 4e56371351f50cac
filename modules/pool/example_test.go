package pool_test

import (
	"context"
	"fmt"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/pool"
)

type Outbox struct{}

func (*Outbox) Send(to string) error { fmt.Println("sent to", to); return nil }
func (*Outbox) Close()               { fmt.Println("outbox closed") }

func Example() {
	a := app.New(
		pool.Module(pool.Config{Workers: 1}),
		app.Provide(func() *Outbox { return new(Outbox) }),
		app.Task(func(ctx context.Context, p *pool.Pool, outbox *Outbox) error {
			for _, to := range []string{"sales", "support"} {
				if err := p.Submit(ctx, func(context.Context) error { return outbox.Send(to) }); err != nil {
					return err
				}
			}
			return nil
		}),
	)
	if err := a.Run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// sent to sales
	// sent to support
	// outbox closed
}

func ExamplePool_ShutdownNow() {
	p, _ := pool.New(context.Background(), pool.Config{Workers: 1}, nil)
	running := make(chan struct{})
	for range 3 {
		_ = p.TrySubmit(func(ctx context.Context) error {
			close(running)
			<-ctx.Done()
			return nil
		})
	}
	<-running

	fmt.Println(len(p.ShutdownNow()), "tasks never ran")
	fmt.Println(p.Await(context.Background()))
	// Output:
	// 2 tasks never ran
	// <nil>
}
