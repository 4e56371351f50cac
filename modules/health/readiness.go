package health

import (
	"context"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/events"
)

// stage is how far the application has come, in the words of /readyz.
type stage string

const (
	starting stage = "starting"
	running  stage = "ok"
	stopped  stage = "stopped"
	closing  stage = "closing"
)

// readiness answers /readyz. It depends on the checks, so it stops calling them
// before they, and then the components that they check, stop.
type readiness struct {
	cfg    Config
	checks []*check
	log    *zap.Logger

	mu       sync.Mutex // guards the fields below, and each check's latest
	stage    stage
	checking context.Context // the parent of the checks' contexts, from Start until Stop or closing
	cancel   context.CancelFunc
	drainAt  time.Time // zero unless closing began while running
}

func newReadiness(server *Server, checks app.All[*check], log *zap.Logger) *readiness {
	r := &readiness{cfg: server.cfg, checks: checks, log: log, stage: starting, cancel: func() {}}
	server.readyz.Store(r)
	return r
}

// Start does not make it ready: other components may yet fail to start.
func (r *readiness) Start(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.checking, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return nil
}

func (r *readiness) onStarted(ctx context.Context, _ events.ContextStarted) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stage != closing && ctx.Err() == nil { // an ended context means that the start is failing
		r.stage = running
	}
	return nil
}

func (r *readiness) onClosing(context.Context, events.ContextClosed) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stage == running {
		r.drainAt = time.Now().Add(r.cfg.DrainDelay)
	}
	r.stage = closing
	r.cancel()
	return nil
}

// delayDrain is the last listener of ContextClosed, so that time taken by the
// others counts toward the delay, and nothing has closed while it waits.
func (r *readiness) delayDrain(ctx context.Context, _ events.ContextClosed) error {
	r.mu.Lock()
	delay := time.Until(r.drainAt)
	r.mu.Unlock()
	if delay <= 0 {
		return nil
	}
	if deadline, ok := ctx.Deadline(); ok && delay > time.Until(deadline)/2 {
		delay = time.Until(deadline) / 2
		r.log.Warn("the drain delay does not fit the close timeout and was shortened",
			zap.Duration("configured", r.cfg.DrainDelay))
	}
	r.log.Info("unready; still serving for the drain delay", zap.Duration("delay", delay.Round(time.Millisecond)))
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return nil
}

// Stop cancels the checks that are running. Each awaits its own call, so that
// one which hangs does not keep the servers from draining.
func (r *readiness) Stop(context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stage != closing {
		r.stage = stopped
	}
	r.cancel()
	return nil
}

// probe runs the checks and reports a line for each. The errors themselves go
// to the log only: they may hold addresses or credentials.
func (r *readiness) probe(ctx context.Context) (ready bool, report string) {
	ready = true
	var lines []string
	before, calls := r.beginChecks()
	if before != running {
		return false, string(before)
	}
	for i, call := range calls {
		outcome := call.await(ctx)
		ready = ready && outcome == passed
		lines = append(lines, r.checks[i].name+": "+string(outcome))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stage != running { // closing began while the checks ran
		return false, string(r.stage)
	}
	verdict := string(running)
	if !ready {
		verdict = "unready"
	}
	return ready, strings.Join(append([]string{verdict}, lines...), "\n")
}

func (r *readiness) beginChecks() (stage, []*call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stage != running {
		return r.stage, nil
	}
	calls := make([]*call, len(r.checks))
	for i, c := range r.checks {
		calls[i] = c.begin(r.checking, r.cfg.CheckTimeout, r.log)
	}
	return running, calls
}
