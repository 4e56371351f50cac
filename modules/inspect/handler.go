package inspect

import (
	"bytes"
	"cmp"
	"net/http"

	"github.com/ebb/ebb/app"
)

// Handler serves an application's page at whatever path it is mounted on, and
// any other [Format] that the query names, as in ?format=json. It answers in
// every state of the application, and changes nothing.
type Handler struct{ app *app.App }

// NewHandler returns the handler for a. It is a constructor for app.Provide.
func NewHandler(a *app.App) *Handler { return &Handler{app: a} }

// ServeHTTP answers GET and HEAD. An unknown format is a bad request.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "inspect: only GET and HEAD are allowed", http.StatusMethodNotAllowed)
		return
	}
	e, err := cmp.Or(Format(r.URL.Query().Get("format")), HTML).exporter()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s := newSnapshot(h.app.Graph())
	s.Served = true
	var body bytes.Buffer
	if err := e.write(&body, s); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", e.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = body.WriteTo(w) // fails only if the reader has left
}
