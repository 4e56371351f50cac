package app

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/step"
)

// finish publishes the result of the close, and then either exits the process
// or lets the callers go.
func (a *App) finish(result error) {
	a.mu.Lock()
	request, underTest, hooked := a.request, a.progress.underTest, a.signals.hooked
	a.mu.Unlock()
	a.err = result
	close(a.finished)

	// Whoever goes on from here may end the process, so the other applications
	// that the signal reached have to be closed first. Main sees to that itself,
	// and may be waiting for this one.
	peers := slices.DeleteFunc(a.signals.peers, func(peer *App) bool { return !peer.closeBy(request.signal) })
	for _, peer := range peers {
		if !peer.signals.ownsProcess {
			<-peer.finished
		}
	}

	switch {
	case request.fatal && !underTest, a.signals.ownsProcess,
		hooked && request.signal != nil && !slices.ContainsFunc(append(peers, a), (*App).isAttended):
		a.exit(peers...)
	case process.ending.Load():
		// A caller who went on could exit first, and with another code.
	default:
		a.releaseSignals()
		close(a.released)
	}
}

func (a *App) isAttended() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.attended
}

// exit closes the other applications and ends the process. It keeps hold of the
// signals to the end, so that a repeated one cannot change the exit code. Peers
// have a say in that code even if they have left the process's list.
func (a *App) exit(peers ...*App) {
	process.ending.Store(true)
	process.exiting.Lock()
	all := append([]*App{a}, peers...)
	for _, other := range process.others(a) {
		if !slices.Contains(peers, other) {
			other.requestClose("the process is exiting", nil)
			all = append(all, other)
		}
	}
	code := 0
	for _, each := range all {
		<-each.finished
		if each.err != nil && each.logs.Unheard() {
			each.logs.Print(each.err)
		}
		code = cmp.Or(code, each.exitCode())
	}
	os.Exit(code)
}

func (a *App) exitCode() int {
	a.mu.Lock()
	fatal := a.request.fatal
	a.mu.Unlock()
	if fatal {
		return 1
	}
	return ExitCode(a.err)
}

// interruptedCode is what a shell reports for a process that SIGINT killed.
const interruptedCode = 130

func (a *App) forceExit() {
	const message = "interrupted again: exiting without waiting"
	var unfinished []string
	for _, s := range step.Awaited(func(context.Context) bool { return true }) {
		unfinished = append(unfinished, s.String())
	}
	a.logs.Own.Error(message, zap.Strings("unfinished", unfinished))
	_ = a.flush(time.Second) // the exit code is settled
	if a.logs.Unheard() {
		a.logs.Print(message + " for: " + strings.Join(unfinished, "; "))
	}
	os.Exit(interruptedCode)
}
