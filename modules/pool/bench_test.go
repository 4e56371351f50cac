package pool_test

import (
	"context"
	"crypto/sha256"
	"sync"
	"testing"

	"github.com/ebb/ebb/modules/pool"
)

const benchWorkers, benchQueue = 4, 1024

// benchPools runs a workload on a Pool and on the least that a pool can be.
func benchPools(b *testing.B, workload func(b *testing.B, submit func(pool.Task))) {
	b.Run("pool", func(b *testing.B) {
		p := newPool(b, pool.Config{Workers: benchWorkers, Queue: benchQueue})
		ctx := b.Context()
		workload(b, func(task pool.Task) {
			if err := p.Submit(ctx, task); err != nil {
				b.Error(err)
			}
		})
	})
	b.Run("channel", func(b *testing.B) {
		tasks := make(chan pool.Task, benchQueue)
		defer close(tasks)
		for range benchWorkers {
			go func() {
				for task := range tasks {
					_ = task(context.Background())
				}
			}()
		}
		workload(b, func(task pool.Task) { tasks <- task })
	})
}

func flood(work func()) func(*testing.B, func(pool.Task)) {
	return func(b *testing.B, submit func(pool.Task)) {
		var done sync.WaitGroup
		done.Add(b.N)
		task := func(context.Context) error { work(); done.Done(); return nil }
		for range b.N {
			submit(task)
		}
		done.Wait()
	}
}

func BenchmarkEmptyTasks(b *testing.B) { benchPools(b, flood(func() {})) }

func BenchmarkShortTasks(b *testing.B) {
	data := make([]byte, 1024)
	benchPools(b, flood(func() { sha256.Sum256(data) }))
}

func BenchmarkManySubmitters(b *testing.B) {
	benchPools(b, func(b *testing.B, submit func(pool.Task)) {
		var done sync.WaitGroup
		done.Add(b.N)
		task := func(context.Context) error { done.Done(); return nil }
		b.SetParallelism(8)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				submit(task)
			}
		})
		done.Wait()
	})
}

func BenchmarkOneAtATime(b *testing.B) {
	benchPools(b, func(b *testing.B, submit func(pool.Task)) {
		done := make(chan struct{}, 1)
		task := func(context.Context) error { done <- struct{}{}; return nil }
		for range b.N {
			submit(task)
			<-done
		}
	})
}
