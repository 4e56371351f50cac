package pool

import (
	"sync/atomic"

	"go.uber.org/zap"
)

type worker struct{ busy atomic.Bool }

// work runs the tasks of b and of the batches after it.
func (w *worker) work(b *batch, log *zap.Logger) {
	defer func() {
		if b == nil {
			return
		}
		// A panic or runtime.Goexit is taking this goroutine, so another carries on.
		if value := recover(); value != nil {
			log.Error("task panicked", zap.Any("panic", value), zap.Stack("stack"))
		} else {
			log.Error("task ended its goroutine", zap.Stack("stack"))
		}
		w.busy.Store(false)
		go w.work(b, log)
	}()
	for ; b != nil; b = b.next {
		for task := b.take(); task != nil; task = b.take() {
			w.busy.Store(true)
			// Marking busy once for a run of tasks keeps short ones cheap.
			for ; task != nil; task = b.tryTake() {
				if err := task(b.ctx); err != nil {
					log.Error("task failed", zap.Error(err))
				}
			}
			w.busy.Store(false)
		}
		b.leave()
	}
}
