package main

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	gorilla "github.com/gorilla/websocket"
	"go.uber.org/goleak"
	"go.uber.org/zap/zaptest"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/modules/httpserver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// room is the handlers' dependency. It refuses to close while it has users.
type room struct{ users atomic.Int32 }

var errClosedInUse = errors.New("the room closed under a WebSocket")

func (r *room) Close() error {
	if r.users.Load() > 0 {
		return errClosedInUse
	}
	return nil
}

func (r *room) enter() (leave func()) {
	r.users.Add(1)
	return func() {
		time.Sleep(10 * time.Millisecond) // time for a premature close to show
		r.users.Add(-1)
	}
}

func inRoom(h http.HandlerFunc) func(*room) http.HandlerFunc {
	return func(room *room) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			defer room.enter()()
			h(w, r)
		}
	}
}

func gorillaEcho(conn *gorilla.Conn) {
	for {
		kind, message, err := conn.ReadMessage()
		if err != nil || conn.WriteMessage(kind, message) != nil {
			return
		}
	}
}

// detached hands the connection to goroutines and returns, as gorilla's examples do.
func detached(room *room) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := new(gorilla.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			defer room.enter()()
			gorillaEcho(conn)
		}()
		go func() {
			<-httpserver.Draining(r.Context())
			_ = conn.WriteControl(gorilla.CloseMessage, gorilla.FormatCloseMessage(gorilla.CloseGoingAway, ""), time.Time{})
		}()
	}
}

// deaf knows nothing of the drain.
func deaf(w http.ResponseWriter, r *http.Request) {
	if conn, err := new(gorilla.Upgrader).Upgrade(w, r, nil); err == nil {
		defer conn.Close()
		gorillaEcho(conn)
	}
}

func TestWebSocketEndsBeforeItsDependencyCloses(t *testing.T) {
	for name, tc := range map[string]struct {
		handler func(*room) http.HandlerFunc
		code    int
		err     error
	}{
		"told through its context": {handler: inRoom(echo), code: gorilla.CloseGoingAway},
		"told through Draining":    {handler: detached, code: gorilla.CloseGoingAway},
		"cut at the deadline":      {inRoom(deaf), gorilla.CloseAbnormalClosure, context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			var server *httpserver.Server[http.HandlerFunc]
			a := app.New(
				app.Provide(func() *room { return new(room) }, tc.handler),
				httpserver.Module[http.HandlerFunc](httpserver.Config{Addr: "127.0.0.1:0"}),
				app.Populate(&server),
				app.CloseTimeout(4*time.Second),
				app.WithLogger(zaptest.NewLogger(t)),
			)
			if err := a.Start(t.Context()); err != nil {
				t.Fatal(err)
			}
			client, resp, err := new(gorilla.Dialer).Dial("ws://"+server.Addr().String(), nil)
			if err != nil {
				t.Fatal(err, a.Close(t.Context()))
			}
			defer resp.Body.Close()
			defer client.Close()
			sendErr := client.WriteMessage(gorilla.TextMessage, []byte("hello"))
			if _, got, err := client.ReadMessage(); string(got) != "hello" {
				t.Errorf("the echo was %q: %v, %v", got, sendErr, err)
			}

			a.Shutdown(nil)
			if _, _, err := client.ReadMessage(); !gorilla.IsCloseError(err, tc.code) {
				t.Errorf("the client read %v, want the close code %d", err, tc.code)
			}
			if err := a.Wait(); !errors.Is(err, tc.err) || errors.Is(err, errClosedInUse) {
				t.Errorf("closed with %v, want %v", err, tc.err)
			}
		})
	}
}
