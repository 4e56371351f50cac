package schedule_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"go.uber.org/fx"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/events"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/pool"
	"github.com/ebb/ebb/modules/schedule"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var must = testkit.NoError

// A store is what the jobs use. It notes when things happen, counted from the
// bubble's start, which is 2000-01-01 00:00 UTC.
type store struct {
	testkit.Journal
	began   time.Time
	runTime time.Duration
}

func (s *store) note(what string) { s.Add(time.Since(s.began).String() + " " + what) }

func (s *store) Tick(context.Context) error { s.note("tick"); return nil }

func (s *store) Work(ctx context.Context) error {
	s.note("begin")
	select {
	case <-time.After(s.runTime):
		s.note("end")
	case <-ctx.Done():
		s.note("cancelled")
	}
	return nil
}

func (s *store) Close() { s.note("closed") }

// bubble runs a test in virtual time. The option provides the store.
func bubble(t *testing.T, runTime time.Duration, test func(*testing.T, *store, app.Option)) {
	synctest.Test(t, func(t *testing.T) {
		s := &store{began: time.Now(), runTime: runTime}
		test(t, s, app.Provide(func() *store { return s }))
	})
}

func quietApp(opts ...app.Option) *app.App {
	return app.New(app.WithLogger(zap.NewNop()), app.Options(opts...))
}

var everyMinute = schedule.Job{Every: time.Minute}

func TestTimes(t *testing.T) {
	for name, c := range map[string]struct {
		job  schedule.Job
		zone string
		want []string
	}{
		"interval":     {job: schedule.Job{Every: 10 * time.Hour}, want: []string{"10h0m0s tick", "20h0m0s tick"}},
		"five fields":  {job: schedule.Job{Cron: " 30 2,14 * * * "}, zone: "UTC", want: []string{"2h30m0s tick", "14h30m0s tick"}},
		"with seconds": {job: schedule.Job{Cron: "15 30 2 * * *"}, zone: "UTC", want: []string{"2h30m15s tick"}},
		"time zone":    {job: schedule.Job{Cron: "@daily"}, zone: "Asia/Tokyo", want: []string{"15h0m0s tick"}},
		"its own zone": {job: schedule.Job{Cron: "TZ=Europe/Rome @daily"}, zone: "Asia/Tokyo", want: []string{"23h0m0s tick"}},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
				apptest.Start(t, provide, schedule.Add(c.job, (*store).Tick), schedule.Module(schedule.Config{TimeZone: c.zone}))
				time.Sleep(23*time.Hour + time.Minute)
				s.Expect(t, c.want...)
			})
		})
	}
}

func TestADailyJobRunsOnceADayAcrossClockChanges(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
		apptest.Start(t, provide, schedule.Add(schedule.Job{Cron: "TZ=Europe/Rome 30 2 * * *"}, (*store).Tick))
		time.Sleep(366 * 24 * time.Hour)
		if runs := len(s.Take()); runs != 366 {
			t.Fatalf("%d runs in a leap year", runs)
		}
	})
}

func TestInjectedDependenciesAndSettings(t *testing.T) {
	type settings struct{ cron, zone string }
	type dependencies struct {
		fx.In
		Store     *store
		Scheduler *schedule.Scheduler
	}
	bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
		apptest.Start(t, provide, app.Supply(settings{"0 10 * * *", "Asia/Tokyo"}),
			schedule.ModuleFrom(func(s settings) schedule.Config { return schedule.Config{TimeZone: s.zone} }),
			schedule.AddFrom(func(s settings) schedule.Job { return schedule.Job{Cron: s.cron} }, (*store).Tick),
			app.Module("other", schedule.Add(schedule.Job{Every: 2 * time.Hour}, func(d dependencies, _ context.Context) error {
				d.Store.note("pausing")
				d.Scheduler.Pause()
				return nil
			})))
		time.Sleep(48 * time.Hour)
		s.Expect(t, "1h0m0s tick", "2h0m0s pausing")
	})
}

func TestPauseAndResumeAll(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
		a := apptest.Start(t, provide, schedule.Module(schedule.Config{Paused: true}),
			schedule.Add(everyMinute, (*store).Tick), schedule.Add(schedule.Job{Cron: "*/2 * * * *"}, (*store).Tick))
		scheduler := apptest.Get[*schedule.Scheduler](a)
		time.Sleep(150 * time.Second)
		scheduler.Resume()
		time.Sleep(2 * time.Minute)
		scheduler.Pause()
		time.Sleep(time.Hour)
		s.Expect(t, "3m0s tick", "4m0s tick", "4m0s tick")
		if !scheduler.Paused() {
			t.Error("Paused is false")
		}
	})
}

func sleeping[E any](d time.Duration, result error) app.Option {
	return app.On(func(context.Context, E) error { time.Sleep(d); return result })
}

func TestNothingFiresBeforeTheApplicationHasStarted(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
		apptest.Start(t, provide, schedule.Add(schedule.Job{Every: time.Second}, (*store).Tick),
			sleeping[events.ContextRefreshed](10*time.Second, nil), sleeping[events.ContextStarted](10*time.Second, nil))
		time.Sleep(1500 * time.Millisecond)
		s.Expect(t, "21s tick")
	})
}

func TestNothingFiresIfTheStartFails(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
		a := quietApp(provide, schedule.Add(schedule.Job{Every: time.Second, RunOnClose: true}, (*store).Tick),
			sleeping[events.ContextStarted](0, errors.New("broken")), sleeping[events.ContextFailed](5*time.Second, nil))
		testkit.ErrorContains(t, a.Start(t.Context()), "broken")
		s.Expect(t, "5s closed")
	})
}

func TestOverlap(t *testing.T) {
	for concurrency, want := range map[int][]string{
		0: {"2s begin", "7s end", "8s begin"},
		2: {"2s begin", "4s begin", "7s end", "8s begin"},
	} {
		bubble(t, 5*time.Second, func(t *testing.T, s *store, provide app.Option) {
			apptest.Start(t, provide, schedule.Add(schedule.Job{Every: 2 * time.Second, Concurrency: concurrency}, (*store).Work))
			time.Sleep(8500 * time.Millisecond)
			s.Expect(t, want...)
		})
	}
}

func TestOnCloseNothingBeginsAndARunningJobFinishes(t *testing.T) {
	bubble(t, 10*time.Second, func(t *testing.T, s *store, provide app.Option) {
		a := apptest.Start(t, provide, sleeping[events.ContextClosed](5*time.Second, nil),
			schedule.Add(schedule.Job{Every: 2 * time.Second}, (*store).Work),
			schedule.Add(schedule.Job{Every: 4 * time.Second}, (*store).Tick))
		time.Sleep(3 * time.Second)
		must(t, a.Close(t.Context()))
		s.Expect(t, "2s begin", "12s end", "12s closed")
	})
}

// A server takes two seconds to drain.
type server struct{ store *store }

func (server) Start(context.Context) error { return nil }

func (s server) Stop(context.Context) error {
	time.Sleep(2 * time.Second)
	s.store.note("drained")
	return nil
}

func TestRunOnClose(t *testing.T) {
	for name, c := range map[string]struct {
		closeAt time.Duration
		want    []string
	}{
		"idle":    {time.Second, []string{"3s drained", "3s begin", "8s end", "8s closed"}},
		"running": {61 * time.Second, []string{"1m0s begin", "1m3s drained", "1m5s end", "1m5s begin", "1m10s end", "1m10s closed"}},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, 5*time.Second, func(t *testing.T, s *store, provide app.Option) {
				a := apptest.Start(t, provide, schedule.Add(schedule.Job{Every: time.Minute, RunOnClose: true}, (*store).Work),
					app.Component(func(s *store) server { return server{s} }, app.InPhase(lifecycle.PhaseLate)))
				time.Sleep(c.closeAt)
				apptest.Get[*schedule.Scheduler](a).Pause()
				must(t, a.Close(t.Context()))
				s.Expect(t, c.want...)
			})
		})
	}
}

func TestALastRunMaySubmitToAPool(t *testing.T) {
	bubble(t, time.Second, func(t *testing.T, s *store, provide app.Option) {
		a := apptest.Start(t, provide, pool.Module(pool.Config{}),
			schedule.Add(schedule.Job{Every: time.Hour, RunOnClose: true}, func(p *pool.Pool, ctx context.Context) error {
				return p.Submit(ctx, s.Work)
			}))
		must(t, a.Close(t.Context()))
		s.Expect(t, "0s begin", "1s end", "1s closed")
	})
}

func TestAFailedLastRunFailsTheClose(t *testing.T) {
	for want, run := range map[string]func(*store, context.Context) error{
		"disk full":                    func(*store, context.Context) error { return errors.New("disk full") },
		"panic: no":                    func(*store, context.Context) error { panic("no") },
		"a run did not finish in time": (*store).Work,
	} {
		bubble(t, time.Hour, func(t *testing.T, _ *store, provide app.Option) {
			a := quietApp(provide, schedule.Add(schedule.Job{Name: "flush", Every: time.Hour, RunOnClose: true}, run))
			must(t, a.Start(t.Context()))
			testkit.ErrorContains(t, a.Close(t.Context()), "job flush: last run: "+want)
		})
	}
}

func TestARunIsCancelledNearTheDeadline(t *testing.T) {
	bubble(t, time.Hour, func(t *testing.T, s *store, provide app.Option) {
		a := quietApp(provide, schedule.Add(everyMinute, (*store).Work))
		must(t, a.Start(t.Context()))
		time.Sleep(61 * time.Second)
		testkit.ErrorContains(t, a.Close(t.Context()), "job schedule_test.(*store).Work", "a run did not finish in time and was cancelled")
		got := s.Take()
		if len(got) != 3 || !strings.HasSuffix(got[1], "cancelled") || time.Since(s.began) < 75*time.Second {
			t.Fatal(got)
		}
	})
}

func TestFailedRunsAreLoggedAndTheJobGoesOn(t *testing.T) {
	bubble(t, 0, func(t *testing.T, _ *store, provide app.Option) {
		core, logs := observer.New(zap.ErrorLevel)
		a := app.New(app.WithLogger(zap.New(core)), provide,
			schedule.Add(schedule.Job{Name: "fails", Every: time.Minute}, func(*store, context.Context) error { return errors.New("no") }),
			schedule.Add(schedule.Job{Name: "panics", Every: time.Minute}, func(*store, context.Context) error { panic("no") }))
		must(t, a.Start(t.Context()))
		time.Sleep(190 * time.Second)
		must(t, a.Close(t.Context()))
		for _, name := range []string{"fails", "panics"} {
			if n := logs.FilterMessage("job failed").FilterField(zap.String("job", name)).Len(); n != 3 {
				t.Errorf("%d lines for the job that %s, want 3", n, name)
			}
		}
	})
}

func TestStopAndStartAgain(t *testing.T) {
	bubble(t, 0, func(t *testing.T, s *store, provide app.Option) {
		a := apptest.Start(t, provide, schedule.Add(schedule.Job{Every: time.Minute, RunOnClose: true}, (*store).Tick))
		for range 2 {
			must(t, a.Start(t.Context()))
			time.Sleep(90 * time.Second)
			must(t, a.Stop(t.Context()))
			time.Sleep(210 * time.Second)
		}
		must(t, a.Close(t.Context()))
		s.Expect(t, "1m0s tick", "1m30s tick", "6m0s tick", "6m30s tick", "10m0s closed")
	})
}

func TestBadJobs(t *testing.T) {
	provide := app.Provide(func() *store { return new(store) })
	for want, job := range map[string]schedule.Job{
		`"61 * * * *": end of range (61)`: {Cron: "61 * * * *"},
		"expected 5 to 6 fields":          {Cron: "* * *"},
		"that time never comes":           {Cron: "0 0 30 2 *"},
		"found 0":                         {Cron: "TZ=UTC"},
		"two time zones":                  {Cron: "TZ=UTC TZ=UTC"},
		"Nowhere/Land":                    {Cron: "TZ=Nowhere/Land @daily"},
		"set exactly one":                 {},
		"of Cron and Every":               {Cron: "@daily", Every: time.Hour},
		"30ns is below the least":         {Every: 30},
		"-1 is negative":                  {Every: time.Hour, Concurrency: -1},
		"above the most":                  {Every: time.Hour, Concurrency: 1 << 30},
	} {
		testkit.ErrorContains(t, app.Validate(provide, schedule.Add(job, (*store).Tick)), "(*store).Tick", want)

		a := quietApp(provide, app.Supply(job), schedule.AddFrom(func(j schedule.Job) schedule.Job { return j }, (*store).Tick))
		testkit.ErrorContains(t, a.Start(t.Context()), "(*store).Tick", want)
	}
}

func TestOtherWiringMistakes(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(
		schedule.Module(schedule.Config{TimeZone: "Nowhere/Land"}),
		schedule.Add[*store](everyMinute, nil),
		schedule.Add(everyMinute, (*store).Tick),
	), "Nowhere/Land", "function is nil", "schedule_test.store")
}
