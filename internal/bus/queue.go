package bus

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
)

// abandonedBit in queue.taken tells the worker to call the listener no more.
// Sharing the word makes the count of undelivered events exact.
const abandonedBit = 1 << 63

// cacheLine keeps what publishers write apart from what a worker writes.
type cacheLine [64]byte

// queue is the accounting of an asynchronous listener; a mailbox adds the
// events. They are numbered from 1, and handled <= taken <= accepted.
type queue struct {
	sub    *subscription
	view   *Bus
	lane   anyLane
	limit  uint64
	ctx    context.Context // the listener's
	cancel context.CancelFunc

	// The lane's lock, which both conditions use, guards the fields up to the gap.
	work      sync.Cond  // wakes the worker
	progress  *sync.Cond // wakes all who wait for any worker of the lane
	accepted  uint64
	handled   uint64 // brought up to date between batches
	blocked   int    // publishers waiting for room
	asleep    bool
	ended     bool
	abandoned bool
	finished  bool // the worker is gone

	_       cacheLine
	taken   atomic.Uint64 // calls begun
	watched atomic.Bool   // the worker is to announce its next call on progress
	_       cacheLine
}

// room returns how many more events fit. The caller holds the lane's lock.
func (q *queue) room() uint64 {
	return q.limit - min(q.limit, q.accepted-q.taken.Load()&^abandonedBit)
}

// rouse wakes the worker. The caller holds the lane's lock.
func (q *queue) rouse() {
	if q.asleep {
		q.asleep = false
		q.work.Signal()
	}
}

// end makes the queue refuse new publishes. Those already waiting get in at
// once, and the worker exits when it has delivered everything.
func (q *queue) end() {
	q.work.L.Lock()
	defer q.work.L.Unlock()
	q.ended = true
	q.rouse()
	q.progress.Broadcast()
}

// awaitFinished waits for the worker of an ended queue to exit.
func (q *queue) awaitFinished(ctx context.Context) {
	await(ctx, q.progress, func() bool { return q.finished || q.abandoned })
}

// backlog returns the number of the last event accepted.
func (q *queue) backlog() uint64 {
	q.work.L.Lock()
	defer q.work.L.Unlock()
	return q.accepted
}

// flush waits until the listener has returned from event number n.
func (q *queue) flush(ctx context.Context, n uint64) error {
	var err error
	if !await(ctx, q.progress, func() bool {
		q.watched.Store(true)
		if q.abandoned && q.handled < n {
			err = ErrClosed
		}
		return q.abandoned || q.handled >= n || q.taken.Load() > n
	}) {
		return contextError(ctx)
	}
	return err
}

// abandon gives up on an ended queue, and reports what that leaves undone.
func (q *queue) abandon(cause error) error {
	q.work.L.Lock()
	defer q.work.L.Unlock()
	if q.finished || q.abandoned {
		return nil
	}
	q.abandoned = true
	taken := q.taken.Or(abandonedBit)
	q.rouse()
	q.progress.Broadcast()
	switch left := q.accepted - taken; {
	case taken > q.handled:
		return q.sub.failed(fmt.Errorf("still running, %s: %w", undelivered(left), cause))
	case left > 0:
		return q.sub.failed(fmt.Errorf("%s: %w", undelivered(left), cause))
	default:
		return nil
	}
}

func undelivered(n uint64) string {
	if n == 1 {
		return "1 event left undelivered"
	}
	return fmt.Sprintf("%d events left undelivered", n)
}
