package bus

import (
	"reflect"
	"sync"
)

// lane is the one lock behind the queues of all asynchronous listeners of T.
//
// While their workers are awake and their queues have room, a publish appends
// its event once, to staged, however many they are. Lock copies staged to the
// queues, so no other code sees the difference.
type lane[T any] struct {
	mu        sync.Mutex // guards the next three fields, and most of each queue
	staged    []T
	stagedFor *sender[T] // nil unless staging
	room      int        // how far staged may grow

	progress  sync.Cond
	core      *core
	mailboxes map[*queue]*mailbox[T] // guarded by core.mu
}

// Lock takes the lock and brings the queues up to date.
func (l *lane[T]) Lock() {
	l.mu.Lock()
	l.handOver()
}

// Unlock completes sync.Locker, through which the conditions lock the lane.
func (l *lane[T]) Unlock() { l.mu.Unlock() }

// handOver ends staging. The caller holds l.mu.
func (l *lane[T]) handOver() {
	if len(l.staged) > 0 {
		for _, m := range l.stagedFor.boxes {
			m.push(l.staged...)
		}
		clear(l.staged)
	}
	l.staged, l.stagedFor = l.staged[:0], nil
}

// anyLane is a *lane[T] for some T. Callers of its methods hold core.mu.
type anyLane interface {
	// handler returns a handler that puts an event in the queues of subs.
	handler(subs []*subscription) handler
	// delivery returns the Delivery of e to the queue of sub.
	delivery(sub *subscription, e any) Delivery
}

// laneFor returns T's lane. The caller holds c.mu.
func laneFor[T any](c *core) *lane[T] {
	l, ok := c.lanes[reflect.TypeFor[T]()].(*lane[T])
	if !ok {
		l = &lane[T]{core: c, mailboxes: map[*queue]*mailbox[T]{}}
		l.progress.L = l
		c.lanes[reflect.TypeFor[T]()] = l
	}
	return l
}
