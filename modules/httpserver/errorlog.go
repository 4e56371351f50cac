package httpserver

import (
	"log"
	"strings"

	"go.uber.org/zap"
)

// errorLog receives net/http's complaints. Most are about clients, such as a
// failed handshake, and are warnings. A handler's panic is an error.
type errorLog struct{ log *zap.Logger }

func newErrorLog(to *zap.Logger) *log.Logger { return log.New(errorLog{to}, "", 0) }

func (l errorLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if _, what, _ := strings.Cut(text, ": "); strings.HasPrefix(what, "panic serving ") { // after "http: " or "http2: "
		l.log.Error(text)
	} else {
		l.log.Warn(text)
	}
	return len(line), nil
}
