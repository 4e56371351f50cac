package systemd

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/zap"

	"github.com/ebb/ebb/events"
)

// sendTimeout keeps a manager that has stopped reading from using up the time
// that the application has to close.
const sendTimeout = 250 * time.Millisecond

type notifier struct {
	sockets     *Sockets
	log         *zap.Logger
	stopPinging context.CancelFunc
	pinging     sync.WaitGroup
}

// newNotifier begins to ping at once, rather than in a Start, because systemd
// would kill an application that stopped pinging between Stop and Start.
func newNotifier(cfg Config, sockets *Sockets, log *zap.Logger) (*notifier, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	limit, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		return nil, fmt.Errorf("reading the watchdog's settings: %w", err)
	}
	interval := cmp.Or(cfg.WatchdogInterval, limit/2)
	if limit > 0 && interval > limit/2 {
		return nil, fmt.Errorf("WatchdogInterval is %v, more than half of the unit's WatchdogSec of %v", interval, limit)
	}

	ctx, cancel := context.WithCancel(context.Background())
	n := &notifier{sockets: sockets, log: log, stopPinging: cancel}
	if limit > 0 {
		n.pinging.Go(func() { n.ping(ctx, interval) })
	}
	return n, nil
}

func (n *notifier) ping(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		select { // one at a time, so that sends which block do not pile up
		case <-ctx.Done():
			return
		case <-n.send(daemon.SdNotifyWatchdog):
		}
	}
}

func (n *notifier) onStarted(ctx context.Context, _ events.ContextStarted) error {
	if ctx.Err() != nil {
		return nil // the start is failing, and has a cause already
	}
	if err := n.sockets.check(); err != nil {
		return err
	}
	n.notify(daemon.SdNotifyReady)
	return nil
}

func (n *notifier) onClosing(context.Context, events.ContextClosed) error {
	n.notify(daemon.SdNotifyStopping)
	return nil
}

func (n *notifier) notify(state string) {
	select {
	case <-n.send(state):
	case <-time.After(sendTimeout):
		n.log.Warn("systemd is not reading its notification socket", zap.String("state", state))
	}
}

// send works in the background, because SdNotify takes no deadline.
func (n *notifier) send(state string) (done <-chan struct{}) {
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		if _, err := daemon.SdNotify(false, state); err != nil {
			n.log.Warn("could not notify systemd", zap.String("state", state), zap.Error(err))
		}
	}()
	return sent
}

func (n *notifier) Close() {
	n.stopPinging()
	n.pinging.Wait()
}
