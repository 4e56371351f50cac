// Package inspect shows an application.
package inspect

import (
	"fmt"
	"net/http"

	"github.com/ebb/ebb/app"
)

// Handler serves an application's page at whatever path it is mounted on.
type Handler struct{ app *app.App }

// NewHandler returns the handler for a. It is a constructor for app.Provide.
func NewHandler(a *app.App) *Handler { return &Handler{app: a} }

func (h *Handler) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for _, c := range h.app.Graph().Components {
		fmt.Fprintln(w, c.Name, c.State)
	}
}
