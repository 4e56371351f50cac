package app

import (
	"runtime"

	"go.uber.org/zap/zapcore"

	"github.com/ebb/ebb/internal/step"
)

// fatalHook is what Fatal does on a logger that ebb injects.
type fatalHook struct{ app *App }

type fatalError struct{ message string }

func (e *fatalError) Error() string { return "logged as fatal: " + e.message }

// OnWrite ends the goroutine rather than blocking it, so that its deferred
// calls release whatever the close will need.
func (h fatalHook) OnWrite(entry *zapcore.CheckedEntry, _ []zapcore.Field) {
	a, err := h.app, &fatalError{message: entry.Message}
	a.mu.Lock()
	exits, closed := !a.progress.underTest, a.state == StateClosed
	a.request.fatal = true
	if exits {
		process.ending.Store(true)
		process.add(a)
	}
	a.requestCloseLocked("a fatal error was logged", err)
	a.mu.Unlock()

	if exits && closed {
		if a.logs.Unheard() {
			a.logs.Print(err)
		}
		a.exit()
	}
	if call := step.Current(); call != nil {
		call.Exit(err)
	}
	runtime.Goexit()
}
