package app

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/ebb/ebb/internal/step"
)

// duplicateWindow is how soon after a signal a SIGINT is taken for a copy of
// it: wrappers such as "go run" forward what the terminal has already sent.
const duplicateWindow = 500 * time.Millisecond

// signalHandling is the application's hold on the process's signals.
type signalHandling struct {
	ownsProcess bool // it is run by Main
	hooked      bool // RegisterShutdownHook has been called
	closeOn     []os.Signal
	incoming    chan os.Signal   // nil until signals are handled
	channels    []chan os.Signal // all that have been given to signal.Notify
	watchers    sync.WaitGroup
	handlers    []signalHandler // those of components; the rest are in the settings
	peers       []*App          // that the closing signal reached too
}

type signalHandler struct {
	signal os.Signal
	name   string
	run    func(context.Context) error
}

// RegisterShutdownHook has the given signals close the application, as
// [App.Run] would; with none, those of [Signals]. It is for an application that
// is started by hand, and is best called before Start. It returns at once, and
// may be called again, which can only add signals.
//
// After a close by signal the process exits with the [ExitCode], as the JVM
// does, unless a caller is in Run or [App.Wait], which then returns.
func (a *App) RegisterShutdownHook(signals ...os.Signal) {
	a.mu.Lock()
	a.signals.hooked = true
	a.mu.Unlock()
	a.handleSignals(signals)
}

func (a *App) handleSignals(closeOn []os.Signal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := &a.signals
	if a.state == StateClosed {
		return
	}
	if s.incoming == nil {
		a.beginHandling()
	}

	catch := closeOn
	if len(closeOn) == 0 {
		closeOn, catch = a.settings.closingSignals()
	}
	for _, sig := range catch {
		if sig == nil || signal.Ignored(sig) || slices.Contains(a.settings.claimed, sig) {
			continue
		}
		signal.Notify(s.incoming, sig)
		if slices.Contains(closeOn, sig) {
			s.closeOn = append(s.closeOn, sig)
		}
	}
}

// closingSignals also returns those to catch, which may be more.
func (s *settings) closingSignals() (closeOn, catch []os.Signal) {
	if s.signals != nil {
		return s.signals, s.signals
	}
	catch = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	if len(s.fx) > 0 {
		return catch[:2], catch // code written for fx may reload on SIGHUP
	}
	return catch, catch
}

// beginHandling requires mu.
func (a *App) beginHandling() {
	s := &a.signals
	notify := func(sig os.Signal) chan os.Signal {
		ch := make(chan os.Signal, 1)
		signal.Notify(ch, sig)
		s.channels = append(s.channels, ch)
		return ch
	}
	// With SIGPIPE caught, a write to a closed stdout fails instead of killing.
	notify(syscall.SIGPIPE)
	for _, sig := range a.settings.claimed {
		ch := notify(sig)
		s.watchers.Go(func() { a.serveHandlers(sig, ch) })
	}
	s.incoming = make(chan os.Signal, 16)
	s.watchers.Go(func() { a.watch(s.incoming) })
	process.add(a)
}

func (a *App) watch(incoming <-chan os.Signal) {
	var first time.Time
	for sig := range incoming {
		switch {
		case !a.closeBy(sig):
			a.logs.Own.Info("ignoring a signal", zap.Stringer("signal", sig))
		case first.IsZero():
			first = time.Now()
		case sig == os.Interrupt && time.Since(first) > duplicateWindow:
			a.forceExit()
		}
	}
}

// closeBy asks for the close if sig is one that closes this application.
func (a *App) closeBy(sig os.Signal) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.signals.closeOn, sig) {
		return false
	}
	if a.request.signal == nil && a.state != StateClosed {
		a.request.signal, a.signals.peers = sig, process.others(a)
		a.requestCloseLocked("signal: "+sig.String(), nil)
	}
	return true
}

// serveHandlers runs a claimed signal's handlers, one at a time. A signal that
// comes during the start or a handler waits in incoming, with any repeats of it.
func (a *App) serveHandlers(sig os.Signal, incoming <-chan os.Signal) {
	if !await(a, a.started) {
		return
	}
	a.mu.Lock()
	handlers := slices.Concat(a.settings.handlers, a.signals.handlers)
	a.mu.Unlock()
	handlers = slices.DeleteFunc(handlers, func(h signalHandler) bool { return h.signal != sig })

	for await(a, incoming) {
		for _, h := range handlers {
			var failure error
			a.mu.Lock()
			call := a.goBackground(step.Label{Action: "handle " + sig.String() + " in", Subject: h.name}, h.run, func(err error) { failure = err })
			a.mu.Unlock()
			if call == nil || !await(a, call.Done()) {
				return
			}
			if failure != nil {
				a.logs.Own.Error("a signal handler failed", zap.Error(failure))
			}
		}
	}
}

// await receives from ch, and reports false if closing began first.
func await[T any](a *App, ch <-chan T) bool {
	select {
	case <-ch:
		return true
	case <-a.closing:
		return false
	}
}

// releaseSignals gives the signals their default action back. The application
// is closed by now, so nothing else changes its signal handling.
func (a *App) releaseSignals() {
	s := &a.signals
	if s.incoming == nil {
		return
	}
	process.remove(a)
	for _, ch := range append(s.channels, s.incoming) {
		signal.Stop(ch)
	}
	close(s.incoming)
	s.watchers.Wait()
}
