package pool

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
)

var (
	// ErrClosed is the answer to a submit after the pool has been shut down.
	ErrClosed = errors.New("pool: shut down")

	// ErrFull is TrySubmit's answer when the queue has no room.
	ErrFull = errors.New("pool: the queue is full")

	errNilTask = errors.New("pool: nil task")
)

// A Task is one piece of work. Its context belongs to the pool and not to the
// submitter: it ends only on ShutdownNow, or when a close runs out of time. An
// error or a panic is logged and affects no other task.
type Task func(context.Context) error

// A Pool runs tasks in the order it accepted them, a limited number at a time.
// It works from the moment it is made, and is safe for concurrent use.
type Pool struct {
	cfg    Config
	values context.Context // the parent of the tasks' contexts
	closed chan struct{}   // closed by Shutdown

	mu     sync.Mutex // guards sealed, and is held to change open
	sealed []*batch   // oldest first; may include finished ones

	open atomic.Pointer[batch] // nil after Shutdown
}

// New makes a pool that the caller closes. It fails if a setting is out of range.
// Tasks get ctx's values, and are not cancelled with it. Failed tasks go to log,
// or to zap.L if log is nil.
func New(ctx context.Context, cfg Config, log *zap.Logger) (*Pool, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	cfg, log = cfg.withDefaults(), cmp.Or(log, zap.L())
	p := &Pool{
		cfg:    cfg,
		values: context.WithoutCancel(ctx),
		closed: make(chan struct{}),
	}
	first := p.newBatch()
	p.open.Store(first)
	for range cfg.Workers {
		go work(first, log)
	}
	return p, nil
}

// Submit accepts a task, waiting while the queue is full. It returns ErrClosed
// once the pool is shut down, and ctx's error if ctx ends during the wait. ctx
// limits only that wait.
//
// A task that submits to its own pool should use TrySubmit: if every worker
// waits for room, none makes any.
func (p *Pool) Submit(ctx context.Context, task Task) error {
	return p.submit(ctx, task, true)
}

// TrySubmit is Submit without the wait: a full queue gives ErrFull.
func (p *Pool) TrySubmit(task Task) error {
	return p.submit(context.Background(), task, false)
}

func (p *Pool) submit(ctx context.Context, task Task, wait bool) error {
	if task == nil {
		return errNilTask
	}
	for b := p.open.Load(); b != nil; b = p.open.Load() {
		b.markUsed()
		err := b.tryPush(task)
		if wait && errors.Is(err, ErrFull) {
			err = b.push(ctx, task)
		}
		if !errors.Is(err, errSealed) {
			return err
		}
	}
	return ErrClosed
}
