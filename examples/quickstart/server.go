package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/ebb/ebb/events"
)

const longestNote = 64 << 10

// Server takes notes over HTTP. It is written out here to show Start, Run and
// Stop; a real service would use modules/httpserver.
type Server struct {
	http     *http.Server
	listener net.Listener
}

// NewServer returns a server that is not listening yet.
func NewServer(config Config, writer *Writer) *Server {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /notes", func(w http.ResponseWriter, r *http.Request) {
		note, err := io.ReadAll(http.MaxBytesReader(w, r.Body, longestNote))
		if err != nil {
			http.Error(w, "reading the note: "+err.Error(), http.StatusBadRequest)
		} else if err := writer.Write(r.Context(), string(note)); err != nil {
			http.Error(w, "storing the note: "+err.Error(), http.StatusInternalServerError)
		} else {
			w.WriteHeader(http.StatusAccepted)
		}
	})
	return &Server{http: &http.Server{Addr: config.Listen, Handler: mux, ReadHeaderTimeout: 5 * time.Second}}
}

// Start binds the port, so that a taken one fails the start.
func (s *Server) Start(context.Context) (err error) {
	s.listener, err = net.Listen("tcp", s.http.Addr)
	return err
}

// Run serves until Stop. If it fails sooner, the application closes.
func (s *Server) Run(context.Context) error { return s.http.Serve(s.listener) }

// Stop waits for the requests in flight, and cuts them when its time is up.
func (s *Server) Stop(ctx context.Context) error {
	defer fmt.Println("server closed")
	if err := s.http.Shutdown(ctx); err != nil {
		return errors.Join(err, s.http.Close())
	}
	return nil
}

// OnStarted says how to call the service.
func (s *Server) OnStarted(context.Context, events.ContextStarted) error {
	fmt.Printf("ContextStarted: try  curl -i -d hello http://%s/notes  and then Ctrl-C\n", s.listener.Addr())
	return nil
}
