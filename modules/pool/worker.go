package pool

import "go.uber.org/zap"

// work runs the tasks of b and of the batches after it.
func work(b *batch, log *zap.Logger) {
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
		b.release()
		go work(b, log)
	}()
	for ; b != nil; b = b.next {
		for task := b.take(); task != nil; task = b.take() {
			// Counting as busy once for a run of tasks keeps short ones cheap.
			for ; task != nil; task = b.tryTake() {
				if err := task(b.ctx); err != nil {
					log.Error("task failed", zap.Error(err))
				}
			}
			b.release()
		}
		b.leave()
	}
}
