package app

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/internal/step"
)

// process lists the applications that are handling signals, so that none of
// them exits while another is still open.
var process applications

type applications struct {
	mu   sync.Mutex // guards list
	list []*App
}

func (all *applications) add(a *App) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = append(all.list, a)
}

func (all *applications) remove(a *App) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = slices.DeleteFunc(all.list, func(other *App) bool { return other == a })
}

func (all *applications) others(a *App) []*App {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(all.list), func(other *App) bool { return other == a })
}

// finish publishes the result of the close, and then either exits the process
// or lets the callers go.
func (a *App) finish(failures error) {
	a.mu.Lock()
	a.state = StateClosed
	request, underTest, hooked := a.request, a.progress.underTest, a.signals.hooked
	a.mu.Unlock()
	a.err = a.result(failures)
	close(a.finished)

	// Whoever goes on from here may end the process, so the other applications
	// that the signal reached have to be closed first.
	peers := slices.DeleteFunc(a.signals.peers, func(peer *App) bool { return !peer.closeBy(request.signal) })
	for _, peer := range peers {
		<-peer.finished
	}

	switch {
	case request.fatal && !underTest:
		a.exit(1)
	case a.signals.ownsProcess, hooked && request.signal != nil && !slices.ContainsFunc(append(peers, a), (*App).isAttended):
		a.exit(ExitCode(a.err))
	}
	a.releaseSignals()
	close(a.released)
}

func (a *App) isAttended() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.attended
}

// exit keeps hold of the signals to the end, so that a repeated one cannot
// change the exit code.
func (a *App) exit(code int) {
	if a.err != nil {
		a.lastWords(a.err.Error())
	}
	others := process.others(a)
	for _, other := range others {
		other.requestClose("the process is exiting", nil)
	}
	for _, other := range others {
		<-other.finished
		code = cmp.Or(code, ExitCode(other.err))
	}
	os.Exit(code)
}

func (a *App) forceExit() {
	var unfinished []string
	for _, s := range step.Awaited(func(context.Context) bool { return true }) {
		unfinished = append(unfinished, s.String())
	}
	a.logs.Own.Error("interrupted again: exiting without waiting", zap.Strings("unfinished", unfinished))
	a.lastWords("interrupted again: exiting without waiting for: " + strings.Join(unfinished, "; "))
	os.Exit(130)
}

// fatalHook is what Fatal does on a logger that ebb injects.
type fatalHook struct{ app *App }

type fatalError struct{ message string }

func (e *fatalError) Error() string { return "logged as fatal: " + e.message }

// OnWrite ends the goroutine rather than blocking it, so that its deferred
// calls release whatever the close will need.
func (h fatalHook) OnWrite(entry *zapcore.CheckedEntry, _ []zapcore.Field) {
	a, err := h.app, &fatalError{message: entry.Message}
	a.mu.Lock()
	tooLate := a.state == StateClosed && !a.progress.underTest
	a.request.fatal = true
	a.requestCloseLocked("a fatal error was logged", err)
	a.mu.Unlock()

	if tooLate {
		<-a.finished
		a.exit(1)
	}
	if call := step.Current(); call != nil {
		call.Exit(err)
	}
	runtime.Goexit()
}
