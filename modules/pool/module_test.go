package pool_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/app/apptest"
	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/lifecycle"
	"github.com/ebb/ebb/modules/httpserver"
	"github.com/ebb/ebb/modules/pool"
)

// A database is used by tasks, but the pool does not depend on it.
type database struct{ journal *testkit.Journal }

func newDatabase(j *testkit.Journal) *database { return &database{j} }

func (d *database) Close() { d.journal.Add("database closed") }

// A mailer depends on the pool, and submits a last task as it closes.
type mailer struct {
	pool    *pool.Pool
	journal *testkit.Journal
}

func newMailer(p *pool.Pool, j *testkit.Journal) *mailer { return &mailer{p, j} }

func (m *mailer) Close(ctx context.Context) error {
	m.journal.Add("mailer closed")
	return m.pool.Submit(ctx, after(100*time.Millisecond, m.journal, "last task"))
}

func after(d time.Duration, j *testkit.Journal, entry string) pool.Task {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			j.Add(entry)
		case <-ctx.Done():
			time.Sleep(10 * time.Millisecond)
			j.Add(entry + " cancelled")
		}
		return nil
	}
}

func mailApp(j *testkit.Journal, more ...app.Option) app.Option {
	return app.Options(app.Supply(j), pool.Module(pool.Config{Workers: 1}), app.Provide(newMailer, newDatabase), app.Options(more...))
}

func TestTasksFinishBeforeWhatTheyUseCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		a := apptest.Start(t, mailApp(&j))
		p := apptest.Get[*pool.Pool](a)
		must(t, p.TrySubmit(after(time.Second, &j, "running task")))
		must(t, p.TrySubmit(after(time.Second, &j, "queued task")))
		must(t, a.Close(t.Context()))
		j.Expect(t, "running task", "queued task", "mailer closed", "last task", "database closed")
		wantErr(t, p.TrySubmit(after(0, &j, "late")), pool.ErrClosed)
	})
}

func TestTasksFinishWhenTheStartFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		broken := errors.New("broken")
		a := app.New(app.WithLogger(zap.NewNop()), app.Supply(&j), pool.Module(pool.Config{}), app.Provide(newDatabase),
			app.Invoke(func(p *pool.Pool) error { return errors.Join(p.TrySubmit(after(time.Second, &j, "task")), broken) }))
		wantErr(t, a.Start(t.Context()), broken)
		j.Expect(t, "task", "database closed")
	})
}

func TestCloseOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		var p *pool.Pool
		a := app.New(app.WithLogger(zap.NewNop()), mailApp(&j, app.Populate(&p)))
		must(t, a.Start(t.Context()))
		for range 3 {
			must(t, p.TrySubmit(after(time.Hour, &j, "slow task")))
		}
		err := a.Close(t.Context())
		j.Expect(t, "slow task cancelled", "mailer closed", "last task", "database closed")
		if left, _ := errors.AsType[*pool.UnfinishedError](err); left == nil || left.Cancelled != 1 || len(left.Unstarted) != 2 {
			t.Fatal(err)
		}
	})
}

func TestATaskAcceptedDuringTheDrainUnwindsBeforeItsUserCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		var p *pool.Pool
		a := app.New(app.WithLogger(zap.NewNop()), app.Supply(&j), pool.Module(pool.Config{Workers: 2}), app.Provide(newMailer), app.Populate(&p))
		must(t, a.Start(t.Context()))
		must(t, p.TrySubmit(func(ctx context.Context) error {
			time.Sleep(time.Second)
			defer func() { <-ctx.Done() }()
			return p.TrySubmit(after(time.Hour, &j, "later task"))
		}))
		wantErr(t, a.Close(t.Context()), context.DeadlineExceeded)
		j.Expect(t, "later task cancelled", "mailer closed", "last task")
	})
}

// A producer keeps the pool's queue full until it is stopped.
type producer struct {
	pool     *pool.Pool
	tasks    tally
	accepted int32
}

func (p *producer) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		if err := p.pool.Submit(ctx, p.tasks.taking(time.Second)); err == nil {
			p.accepted++
		} else if ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func TestABusyProducerIsNeitherRefusedNorWaitedFor(t *testing.T) {
	for _, phase := range []lifecycle.Phase{lifecycle.PhaseEarly, lifecycle.PhaseDefault, lifecycle.PhaseLate} {
		synctest.Test(t, func(t *testing.T) {
			a := apptest.Start(t, pool.Module(pool.Config{Workers: 1, Queue: 2}),
				app.Component(func(p *pool.Pool) *producer { return &producer{pool: p} }, app.Supervised(), app.InPhase(phase)))
			p := apptest.Get[*producer](a)
			time.Sleep(time.Minute)
			must(t, a.Close(t.Context()))
			p.tasks.want(t, p.accepted, 0)
		})
	}
}

func TestStopWaitsForTasksAndLeavesThePoolOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := apptest.Start(t, pool.Module(pool.Config{}))
		var tasks tally
		for round := range int32(3) {
			tasks.submit(t, apptest.Get[*pool.Pool](a), 1, time.Second)
			must(t, a.Stop(t.Context()))
			tasks.want(t, round+1, 0)
			must(t, a.Start(t.Context()))
		}
	})
}

func TestARequestThatIsDrainingCanSubmit(t *testing.T) {
	var j testkit.Journal
	entered, draining := make(chan struct{}), make(chan struct{})
	a := apptest.Start(t, app.Supply(&j), pool.Module(pool.Config{}), app.Provide(newDatabase),
		httpserver.Module[http.HandlerFunc](httpserver.Config{
			Addr: "127.0.0.1:0",
		}),
		app.Provide(func(p *pool.Pool) http.HandlerFunc {
			return func(_ http.ResponseWriter, r *http.Request) {
				close(entered)
				<-draining
				if err := p.Submit(r.Context(), after(10*time.Millisecond, &j, "task")); err != nil {
					t.Error(err)
				}
			}
		}))
	addr := apptest.Get[*httpserver.Server[http.HandlerFunc]](a).Addr().String()
	go func() {
		<-entered
		a.Shutdown(nil)
		for { // until the server has stopped listening
			conn, err := net.Dial("tcp", addr)
			if err != nil {
				break
			}
			conn.Close()
			time.Sleep(time.Millisecond)
		}
		close(draining)
	}()
	response, err := http.Get("http://" + addr)
	must(t, err)
	must(t, response.Body.Close())
	must(t, a.Wait())
	j.Expect(t, "task", "database closed")
}

func TestSeveralPoolsWithInjectedSettings(t *testing.T) {
	type (
		settings struct{ workers int }
		mail     struct{}
		images   struct{}
	)
	synctest.Test(t, func(t *testing.T) {
		var j testkit.Journal
		a := apptest.Start(t, app.Supply(&j, settings{workers: 1}), app.Provide(newDatabase),
			pool.ModuleFrom(func(s settings) pool.Config { return pool.Config{Workers: s.workers} }),
			pool.ModuleFor[mail](pool.Config{Workers: 2}),
			pool.ModuleForFrom[images](func(s settings) pool.Config { return pool.Config{Workers: 3 * s.workers} }))
		for name, p := range map[string]*pool.Pool{
			"main":   apptest.Get[*pool.Pool](a),
			"mail":   apptest.Get[pool.For[mail]](a).Pool,
			"images": apptest.Get[pool.For[images]](a).Pool,
		} {
			for range 5 {
				must(t, p.TrySubmit(func(context.Context) error { time.Sleep(time.Second); return nil }))
			}
			must(t, p.TrySubmit(after(time.Second, &j, name)))
		}
		must(t, a.Close(t.Context()))
		j.Expect(t, "images", "mail", "main", "database closed")
	})
}

func TestANilSettingsFunction(t *testing.T) {
	testkit.ErrorContains(t, app.Validate(pool.ModuleFrom[int](nil), pool.ModuleForFrom[int, int](nil)), "ModuleFrom: the settings", "ModuleForFrom: the settings")
}
