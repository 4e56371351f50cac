package pool_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/pool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newPool(t testing.TB, config pool.Config) *pool.Pool {
	t.Helper()
	p, err := pool.New(context.Background(), config, nil)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close(context.Background())) })
	return p
}

var must = testkit.NoError

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func wantElapsed(t *testing.T, since time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(since); got != want {
		t.Fatalf("took %v, want %v", got, want)
	}
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// tally makes tasks and counts how they end.
type tally struct{ finished, cancelled atomic.Int32 }

func (c *tally) taking(d time.Duration) pool.Task {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			c.finished.Add(1)
		case <-ctx.Done():
			c.cancelled.Add(1)
		}
		return nil
	}
}

func (c *tally) submit(t *testing.T, p *pool.Pool, n int, each time.Duration) {
	t.Helper()
	for range n {
		must(t, p.Submit(t.Context(), c.taking(each)))
	}
}

func (c *tally) want(t *testing.T, finished, cancelled int32) {
	t.Helper()
	if f, x := c.finished.Load(), c.cancelled.Load(); f != finished || x != cancelled {
		t.Fatalf("%d finished and %d cancelled, want %d and %d", f, x, finished, cancelled)
	}
}

// bubble runs a test in virtual time, on a new pool.
func bubble(t *testing.T, config pool.Config, test func(*testing.T, *pool.Pool, *tally)) {
	synctest.Test(t, func(t *testing.T) { test(t, newPool(t, config), new(tally)) })
}

func TestWorkersBoundConcurrency(t *testing.T) {
	for setting, workers := range map[int]int{0: runtime.GOMAXPROCS(0), 3: 3} {
		bubble(t, pool.Config{Workers: setting}, func(t *testing.T, p *pool.Pool, tasks *tally) {
			began := time.Now()
			tasks.submit(t, p, 2*workers+1, time.Second)
			must(t, p.Close(t.Context()))
			wantElapsed(t, began, 3*time.Second)
		})
	}
}

func TestTasksBeginInOrder(t *testing.T) {
	p := newPool(t, pool.Config{Workers: 1, Queue: 4})
	var order []int
	for i := range 100 {
		must(t, p.Submit(t.Context(), func(context.Context) error { order = append(order, i); return nil }))
	}
	must(t, p.Close(t.Context()))
	if len(order) != 100 || !slices.IsSorted(order) {
		t.Fatal(order)
	}
}

func TestFullQueue(t *testing.T) {
	bubble(t, pool.Config{Workers: 1, Queue: 2}, func(t *testing.T, p *pool.Pool, tasks *tally) {
		began := time.Now()
		tasks.submit(t, p, 3, time.Minute)
		wantErr(t, p.TrySubmit(tasks.taking(0)), pool.ErrFull)
		wantErr(t, p.Submit(within(t, time.Second), tasks.taking(0)), context.DeadlineExceeded)
		wantElapsed(t, began, time.Second)

		tasks.submit(t, p, 1, time.Minute)
		wantElapsed(t, began, time.Minute)
		must(t, p.Close(t.Context()))
		tasks.want(t, 4, 0)
	})
}

func TestTaskOutlivesItsSubmittersContext(t *testing.T) {
	bubble(t, pool.Config{}, func(t *testing.T, p *pool.Pool, tasks *tally) {
		must(t, p.Submit(within(t, time.Second), tasks.taking(time.Minute)))
		must(t, p.Close(t.Context()))
		tasks.want(t, 1, 0)
	})
}

func TestShutdownRefusesNewWorkAndFinishesTheQueue(t *testing.T) {
	bubble(t, pool.Config{Workers: 1, Queue: 2}, func(t *testing.T, p *pool.Pool, tasks *tally) {
		began := time.Now()
		tasks.submit(t, p, 3, time.Second)
		waiting := make(chan error)
		go func() { waiting <- p.Submit(context.Background(), tasks.taking(0)) }()
		synctest.Wait()

		p.Shutdown()
		p.Shutdown()
		wantErr(t, <-waiting, pool.ErrClosed)
		wantErr(t, p.TrySubmit(tasks.taking(0)), pool.ErrClosed)
		wantElapsed(t, began, 0)

		wantErr(t, p.Await(within(t, time.Millisecond)), context.DeadlineExceeded)
		must(t, p.Await(t.Context()))
		tasks.want(t, 3, 0)
	})
}

func TestAwaitNeedsAShutdown(t *testing.T) {
	bubble(t, pool.Config{}, func(t *testing.T, p *pool.Pool, _ *tally) {
		expired := within(t, time.Hour)
		wantErr(t, p.Await(expired), context.DeadlineExceeded)
		time.AfterFunc(time.Second, p.Shutdown)
		must(t, p.Await(t.Context()))
		must(t, p.Await(expired))
	})
}

func TestShutdownNowCancelsAndHandsBack(t *testing.T) {
	bubble(t, pool.Config{Workers: 2}, func(t *testing.T, p *pool.Pool, tasks *tally) {
		tasks.submit(t, p, 2, time.Hour)
		synctest.Wait()
		var ran []int
		for i := range 3 {
			must(t, p.TrySubmit(func(context.Context) error { ran = append(ran, i); return nil }))
		}
		p.Shutdown()
		awaited := make(chan error)
		go func() { awaited <- p.Await(t.Context()) }()
		synctest.Wait()

		unstarted := p.ShutdownNow()
		must(t, <-awaited)
		tasks.want(t, 0, 2)
		for _, task := range append(unstarted, p.ShutdownNow()...) {
			must(t, task(t.Context()))
		}
		if !slices.Equal(ran, []int{0, 1, 2}) {
			t.Fatalf("ran %v", ran)
		}
	})
}

func TestCloseEscalatesAndReportsWhatWasLeft(t *testing.T) {
	bubble(t, pool.Config{Workers: 1}, func(t *testing.T, p *pool.Pool, tasks *tally) {
		began := time.Now()
		tasks.submit(t, p, 5, 4*time.Second)
		err := p.Close(within(t, 10*time.Second))
		wantElapsed(t, began, 9*time.Second)
		wantErr(t, err, context.DeadlineExceeded)
		tasks.want(t, 2, 1)
		if left, _ := errors.AsType[*pool.UnfinishedError](err); left == nil || left.Cancelled != 1 || len(left.Unstarted) != 2 {
			t.Fatal(err)
		}
	})
}

func TestCloseKeepsItsDeadlineWhenATaskIgnoresItsContext(t *testing.T) {
	bubble(t, pool.Config{}, func(t *testing.T, p *pool.Pool, _ *tally) {
		began := time.Now()
		must(t, p.TrySubmit(func(context.Context) error { time.Sleep(time.Hour); return nil }))
		err := p.Close(within(t, 10*time.Second))
		wantElapsed(t, began, 10*time.Second)
		if want := "out of time: cancelled 1 running and dropped 0 queued tasks; not all have returned"; err == nil || err.Error() != want {
			t.Fatal(err)
		}
	})
}

func TestQuietPeriod(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		limit, deadline time.Duration
		arrivals        int // one a second from 0.5 s, each taking 0.25 s
		accepted        int32
		took            time.Duration
	}{
		"idle":                     {deadline: time.Hour, took: 2 * s},
		"each task restarts it":    {deadline: time.Hour, arrivals: 3, accepted: 3, took: 4750 * time.Millisecond},
		"the limit":                {limit: 5 * s, deadline: time.Hour, arrivals: 30, accepted: 5, took: 5 * s},
		"ten periods by default":   {deadline: time.Hour, arrivals: 30, accepted: 20, took: 20 * s},
		"at most half of the time": {deadline: 8 * s, arrivals: 30, accepted: 4, took: 4 * s},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, pool.Config{QuietPeriod: 2 * s, QuietLimit: c.limit}, func(t *testing.T, p *pool.Pool, tasks *tally) {
				began := time.Now()
				for i := range c.arrivals {
					time.AfterFunc(time.Duration(i)*s+s/2, func() { _ = p.TrySubmit(tasks.taking(s / 4)) })
				}
				must(t, p.Close(within(t, c.deadline)))
				wantElapsed(t, began, c.took)
				tasks.want(t, c.accepted, 0)

				must(t, p.Close(t.Context()))
				wantElapsed(t, began, c.took)
			})
		})
	}
}

func TestAFailingTaskIsContained(t *testing.T) {
	for want, fail := range map[string]pool.Task{
		"task failed":              func(context.Context) error { return errors.New("no") },
		"task panicked":            func(context.Context) error { panic("no") },
		"task ended its goroutine": func(context.Context) error { runtime.Goexit(); return nil },
	} {
		t.Run(want, func(t *testing.T) {
			core, logs := observer.New(zap.ErrorLevel)
			p, err := pool.New(context.Background(), pool.Config{Workers: 1}, zap.New(core))
			must(t, err)
			var tasks tally
			must(t, p.TrySubmit(fail))
			tasks.submit(t, p, 2, 0)
			must(t, p.TrySubmit(fail))
			must(t, p.Close(t.Context()))

			tasks.want(t, 2, 0)
			if logs.FilterMessage(want).Len() != 2 {
				t.Fatal(logs.All())
			}
			if stack, ok := logs.All()[0].ContextMap()["stack"].(string); ok && !strings.Contains(stack, "pool_test.go") {
				t.Fatalf("the stack does not show the task:\n%s", stack)
			}
		})
	}
}

func TestBadArguments(t *testing.T) {
	if _, err := pool.New(context.Background(), pool.Config{Queue: -1}, nil); err == nil || !strings.Contains(err.Error(), "Queue:-1") {
		t.Errorf("a negative queue gave %v", err)
	}
	if newPool(t, pool.Config{}).Submit(t.Context(), nil) == nil {
		t.Error("a nil task was accepted")
	}
}

func TestEverySubmitRunsOnceOrFails(t *testing.T) {
	const submitters, each = 8, 40
	for round := range 200 {
		p := newPool(t, pool.Config{Workers: 1 + round%3, Queue: 1 + round%5})
		impatient, giveUp := context.WithCancel(t.Context())
		var outcomes [submitters * each]atomic.Int32 // runs plus refusals
		var submits atomic.Int32
		var unstarted []pool.Task
		var wg sync.WaitGroup
		for s := range submitters {
			wg.Go(func() {
				for i := s * each; i < (s+1)*each; i++ {
					task := func(context.Context) error { outcomes[i].Add(1); runtime.Gosched(); return nil }
					var err error
					switch i % 3 {
					case 0:
						err = p.Submit(t.Context(), task)
					case 1:
						err = p.Submit(impatient, task)
					default:
						err = p.TrySubmit(task)
					}
					if err != nil {
						outcomes[i].Add(1)
					}
					switch n := int(submits.Add(1)); {
					case n == 1+round/2:
						giveUp()
					case n == 100+round && round%2 == 0:
						p.Shutdown()
					case n == 100+round:
						unstarted = p.ShutdownNow()
					}
				}
			})
		}
		wg.Wait()
		giveUp()
		must(t, p.Await(t.Context()))
		for _, task := range unstarted {
			must(t, task(t.Context()))
		}
		for i := range outcomes {
			if n := outcomes[i].Load(); n != 1 {
				t.Fatalf("round %d: task %d had %d outcomes", round, i, n)
			}
		}
	}
}

// Each task here needs all the others to be running, so one missed wake-up hangs.
func TestNoTaskWaitsBesideAnIdleWorker(t *testing.T) {
	const workers = 4
	p := newPool(t, pool.Config{Workers: workers, Queue: 2})
	for range 3000 {
		var begun, submitters sync.WaitGroup
		begun.Add(workers)
		for range workers {
			submitters.Go(func() {
				if err := p.Submit(t.Context(), func(context.Context) error { begun.Done(); begun.Wait(); return nil }); err != nil {
					t.Error(err)
				}
			})
		}
		submitters.Wait()
		begun.Wait()
	}
}
