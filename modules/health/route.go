package health

import (
	"fmt"
	"net/http"
	"strings"
)

// A route is what Mount adds to the admin server.
type route struct {
	pattern string
	handler http.Handler
}

func (r *route) addTo(mux *http.ServeMux) (err error) {
	if _, path, _ := strings.Cut(r.pattern, "/"); path == "livez" || path == "readyz" {
		return fmt.Errorf("health.Mount(%q): that path belongs to a probe", r.pattern)
	}
	defer func() {
		if p := recover(); p != nil { // ServeMux has no other way to refuse a pattern
			err = fmt.Errorf("health.Mount(%q): %v", r.pattern, p)
		}
	}()
	mux.Handle(r.pattern, r.handler)
	return nil
}
