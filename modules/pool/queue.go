package pool

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
)

var errSealed = errors.New("pool: the queue is sealed")

// A queue is a bounded FIFO that may be sealed while others push to it. A
// channel needs a lock around each send for that, which doubles the cost of a
// short task. Here the one compare-and-swap that claims a slot also checks the seal.
type queue struct {
	slots   []slot
	takers  waitlist
	pushers waitlist
	sealed  chan struct{}
	busy    atomic.Int32 // takers that got a task and have not called release

	_    [64]byte      // the two ends are written from different cores
	tail atomic.Uint64 // slots claimed so far, and sealedBit
	_    [64]byte
	head atomic.Uint64 // tasks taken so far
	_    [64]byte
}

const sealedBit = 1 << 63

// A slot is filled and emptied once on each lap of the ring.
type slot struct {
	turn atomic.Uint64 // 2*lap while it is free, 2*lap+1 while it holds a task
	task Task
}

func newQueue(size int) *queue {
	return &queue{
		slots:   make([]slot, size),
		takers:  waitlist{token: make(chan struct{}, 1)},
		pushers: waitlist{token: make(chan struct{}, 1)},
		sealed:  make(chan struct{}),
	}
}

// at returns the slot for a position, and the turn on which it is free.
func (q *queue) at(position uint64) (*slot, uint64) {
	size := uint64(len(q.slots))
	return &q.slots[position%size], position / size * 2
}

func (q *queue) len() int {
	head := q.head.Load()
	return int(q.tail.Load()&^sealedBit - head)
}

// tryPush adds a task, or returns ErrFull or errSealed.
func (q *queue) tryPush(task Task) error {
	for {
		tail := q.tail.Load()
		if tail&sealedBit != 0 {
			return errSealed
		}
		s, free := q.at(tail)
		switch turn := s.turn.Load(); {
		case turn < free:
			return ErrFull
		case turn == free && q.tail.CompareAndSwap(tail, tail+1):
			s.task = task
			s.turn.Store(free + 1)
			q.takers.wakeOne()
			return nil
		}
		backOff()
	}
}

// push adds a task once there is room, or returns errSealed or ctx's error.
func (q *queue) push(ctx context.Context, task Task) error {
	// Short tasks make room in far less time than it takes to park and be woken.
	for range 2 {
		runtime.Gosched()
		if err := q.tryPush(task); !errors.Is(err, ErrFull) {
			return err
		}
	}
	q.pushers.count.Add(1)
	defer func() {
		q.pushers.count.Add(-1)
		if q.len() < len(q.slots) {
			q.pushers.wakeOne()
		}
	}()
	for {
		if err := q.tryPush(task); !errors.Is(err, ErrFull) {
			return err
		}
		select {
		case <-q.pushers.token:
		case <-q.sealed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryTake returns the oldest task, or nil if none is ready.
func (q *queue) tryTake() Task {
	for {
		head := q.head.Load()
		s, free := q.at(head)
		switch turn := s.turn.Load(); {
		case turn <= free:
			return nil
		case turn == free+1 && q.head.CompareAndSwap(head, head+1):
			task := s.task
			s.task = nil
			s.turn.Store(free + 2)
			q.pushers.wakeOne()
			return task
		}
		backOff()
	}
}

// take waits for a task, and counts its caller as busy until release. It returns
// nil once the queue is sealed and empty.
func (q *queue) take() Task {
	q.takers.count.Add(1)
	task := q.tryTake()
	for ; task == nil; task = q.tryTake() {
		if !q.isSealed() {
			<-q.takers.token
			continue
		}
		if q.len() == 0 {
			break
		}
		runtime.Gosched() // a slot was claimed before the seal and is being filled
	}
	if task != nil {
		q.busy.Add(1) // while still a taker, so that empty cannot miss it
	}
	q.takers.count.Add(-1)
	if q.len() > 0 || q.isSealed() {
		q.takers.wakeOne()
	}
	return task
}

func (q *queue) release() { q.busy.Add(-1) }

// empty removes the tasks of a sealed queue, and counts the takers that hold one.
func (q *queue) empty() (tasks []Task, busy int) {
	for task := q.take(); task != nil; task = q.take() {
		tasks = append(tasks, task)
		q.release()
	}
	for q.takers.count.Load() > 0 {
		runtime.Gosched() // each is on its way out, with a task or without
	}
	return tasks, int(q.busy.Load())
}

// seal refuses further tasks. It is called once.
func (q *queue) seal() {
	q.tail.Or(sealedBit)
	close(q.sealed)
	q.takers.wakeOne()
}

func (q *queue) isSealed() bool { return q.tail.Load()&sealedBit != 0 }

// backOff follows a lost race. Rivals that take turns are faster than rivals
// that fight over a cache line.
func backOff() { runtime.Gosched() }

// A waitlist parks the goroutines that wait at one end of a queue. Each counts
// itself in before its last look at the queue, so no change goes unnoticed. One
// token may stand for several changes, so whoever leaves passes it on if there
// is more to be had.
type waitlist struct {
	count atomic.Int32
	token chan struct{}
}

func (w *waitlist) wakeOne() {
	if w.count.Load() > 0 {
		select {
		case w.token <- struct{}{}:
		default:
		}
	}
}
