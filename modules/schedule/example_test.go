package schedule_test

import (
	"context"
	"fmt"
	"time"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/schedule"
)

type Metrics struct{}

func NewMetrics() *Metrics { return new(Metrics) }

func (*Metrics) Flush(context.Context) error   { fmt.Println("flushed"); return nil }
func (*Metrics) Compact(context.Context) error { return nil }
func (*Metrics) Close()                        { fmt.Println("closed") }

func Example() {
	a := app.New(
		app.Provide(NewMetrics),
		schedule.Add(schedule.Job{Cron: "30 2 * * *"}, (*Metrics).Compact),
		schedule.Add(schedule.Job{Every: time.Minute, RunOnClose: true}, (*Metrics).Flush),
	)
	ctx := context.Background()
	if err := a.Start(ctx); err != nil {
		fmt.Println(err)
	}
	if err := a.Close(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
	// flushed
	// closed
}
