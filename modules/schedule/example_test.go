package schedule_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/schedule"
)

type Sessions struct{}

func NewSessions() *Sessions { return new(Sessions) }

func (*Sessions) Expire(context.Context) error  { fmt.Println("expired"); return nil }
func (*Sessions) Compact(context.Context) error { return nil }
func (*Sessions) Close()                        { fmt.Println("closed") }

func Example() {
	a := app.New(
		app.Provide(NewSessions),
		schedule.Add(schedule.Job{Cron: "30 2 * * *"}, (*Sessions).Compact),
		schedule.Add(schedule.Job{Every: time.Minute, RunOnClose: true}, (*Sessions).Expire),
	)
	ctx := context.Background()
	if err := a.Start(ctx); err != nil {
		fmt.Println(err)
	}
	if err := a.Close(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
	// expired
	// closed
}
