package httpserver

import (
	"context"
	"io"
	"mime"
	"net/http"
)

const eventStream = "text/event-stream"

// writer watches a response for the signs that it will not end by itself. With
// http1Writer and http2Writer it has every method of net/http's own writers.
type writer struct {
	http.ResponseWriter
	conn    *conn
	cancel  context.CancelCauseFunc // ends the request's context
	flushed bool
	unwatch func() bool // not nil once the response is known to be endless
}

// endOnDrain arranges for the drain to cancel the request, at once if it has begun.
func (w *writer) endOnDrain() {
	if w.unwatch == nil {
		w.unwatch = context.AfterFunc(w.conn.session.draining, func() { w.cancel(ErrDraining) })
	}
}

// begin recognises a browser's EventSource, whose handler may wait for the
// first event before it flushes anything.
func (w *writer) begin(r *http.Request) {
	if accept := r.Header["Accept"]; len(accept) == 1 && accept[0] == eventStream {
		w.endOnDrain()
	}
}

func (w *writer) finish() {
	if w.unwatch != nil {
		w.unwatch()
	}
}

// FlushError is where an event stream shows itself, whatever its client asked for.
func (w *writer) FlushError() error {
	if !w.flushed {
		w.flushed = true
		if kind, _, _ := mime.ParseMediaType(w.Header().Get("Content-Type")); kind == eventStream {
			w.endOnDrain()
		}
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *writer) Flush() { _ = w.FlushError() }

func (w *writer) WriteString(s string) (int, error) { return io.WriteString(w.ResponseWriter, s) }

func (w *writer) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *writer) CloseNotify() <-chan bool {
	return w.ResponseWriter.(http.CloseNotifier).CloseNotify() //nolint:staticcheck // frameworks still assert it
}

type http2Writer struct{ writer }

// serveHTTP2 gives the request a context of its own, since cancelling the
// connection's would end the other requests on it.
func serveHTTP2(h http.Handler, c *conn, rw http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	w := &http2Writer{writer{ResponseWriter: rw, conn: c, cancel: cancel}}
	w.begin(r)
	defer w.finish()
	ours := r.WithContext(ctx)
	// net/http removes the temporary files of the form on the request that it made.
	defer func() { r.MultipartForm = ours.MultipartForm }()
	h.ServeHTTP(w, ours)
}

func (w *http2Writer) Push(target string, opts *http.PushOptions) error {
	return w.ResponseWriter.(http.Pusher).Push(target, opts)
}

type http1Writer struct {
	writer
	hijacked io.Closer
}

func serveHTTP1(h http.Handler, c *conn, rw http.ResponseWriter, r *http.Request) {
	w := &http1Writer{writer: writer{ResponseWriter: rw, conn: c, cancel: c.cancel}}
	w.begin(r)
	returned := false
	defer func() {
		w.finish()
		if !returned && w.hijacked != nil {
			_ = w.hijacked.Close() // after a panic nobody else will, and the drain would wait
		}
	}()
	h.ServeHTTP(w, r)
	returned = true
}

// ReadFrom keeps sendfile available.
func (w *http1Writer) ReadFrom(r io.Reader) (int64, error) {
	return w.ResponseWriter.(io.ReaderFrom).ReadFrom(r)
}
