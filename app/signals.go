package app

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"runtime"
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

// inheritedIgnored is read at once, because os/signal forgets it when anything
// listens to the signal. Go keeps the inherited state of these two alone.
var inheritedIgnored = map[os.Signal]bool{
	os.Interrupt:   signal.Ignored(os.Interrupt),
	syscall.SIGHUP: signal.Ignored(syscall.SIGHUP),
}

// signalHandling is the application's hold on the process's signals.
type signalHandling struct {
	ownsProcess bool // it is run by Main
	hooked      bool // RegisterShutdownHook has been called
	closeOn     []os.Signal
	caught      map[os.Signal]chan os.Signal // one each, so that a storm of one crowds out no other
	first       time.Time                    // when the first closing signal came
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
	if a.state == StateClosed || inVirtualTime() {
		return
	}
	if s.caught == nil {
		s.caught = map[os.Signal]chan os.Signal{}
		process.add(a)
	}
	for _, sig := range a.settings.claimed {
		s.catch(sig, a.serveHandlers)
	}

	catch := closeOn
	if len(closeOn) == 0 {
		closeOn, catch = a.settings.closingSignals()
	}
	// With SIGPIPE caught, a write to a closed stdout fails instead of killing.
	for _, sig := range slices.Concat(catch, []os.Signal{syscall.SIGPIPE}) {
		if sig == nil || inheritedIgnored[sig] || signal.Ignored(sig) || slices.Contains(a.settings.claimed, sig) {
			continue
		}
		s.catch(sig, a.watch)
		if slices.Contains(closeOn, sig) && !slices.Contains(s.closeOn, sig) {
			s.closeOn = append(s.closeOn, sig)
		}
	}
}

// catch has serve receive sig, unless it is caught already. It requires mu.
func (s *signalHandling) catch(sig os.Signal, serve func(os.Signal, <-chan os.Signal)) {
	if s.caught[sig] != nil {
		return
	}
	incoming := make(chan os.Signal, 1)
	s.caught[sig] = incoming
	signal.Notify(incoming, sig)
	s.watchers.Go(func() { serve(sig, incoming) })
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

func (a *App) watch(sig os.Signal, incoming <-chan os.Signal) {
	for range incoming {
		if a.closeBy(sig) {
			if a.sinceFirstSignal() > duplicateWindow && sig == os.Interrupt {
				a.forceExit()
			}
		} else if sig != syscall.SIGPIPE { // to log that one could raise it again
			a.logs.Own.Info("ignoring a signal", zap.Stringer("signal", sig))
		}
	}
}

// sinceFirstSignal counts from its own first call.
func (a *App) sinceFirstSignal() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.signals.first.IsZero() {
		a.signals.first = time.Now()
		return 0
	}
	return time.Since(a.signals.first)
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
			a.runHandler(h)
		}
	}
}

// runHandler returns when h does, or when closing begins. From then on, its
// failure is part of the close's result.
func (a *App) runHandler(h signalHandler) {
	failure := make(chan error, 1)
	a.mu.Lock()
	call := a.goBackground(step.Label{Action: "handle " + h.signal.String() + " in", Subject: h.name}, h.run, func(err error) {
		if a.state >= StateClosing {
			a.addFailure(err)
		} else if err != nil {
			failure <- err
		}
	})
	a.mu.Unlock()
	if call != nil {
		await(a, call.Done())
	}
	if len(failure) > 0 {
		a.logs.Own.Error("a signal handler failed", zap.Error(<-failure))
	}
}

// await receives from ch, and reports false if closing has begun.
func await[T any](a *App, ch <-chan T) bool {
	select {
	case <-ch:
	case <-a.closing:
	}
	return a.State() < StateClosing
}

// releaseSignals gives the signals their default action back. The application
// is closed by now, so nothing else changes its signal handling.
func (a *App) releaseSignals() {
	process.remove(a)
	for _, incoming := range a.signals.caught {
		signal.Stop(incoming)
		close(incoming)
	}
	a.signals.watchers.Wait()
}

// inVirtualTime reports whether the caller is in a testing/synctest bubble. No
// signal can reach one, and os/signal crashes the process if used there.
func inVirtualTime() bool {
	var header [64]byte
	return bytes.Contains(header[:runtime.Stack(header[:], false)], []byte(", synctest bubble "))
}
