package httpserver_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

// inBubble runs test in virtual time, once for each protocol.
func inBubble(t *testing.T, test func(*testing.T, protocol)) {
	forEachProtocol(t, func(t *testing.T, p protocol) {
		synctest.Test(t, func(t *testing.T) { test(t, p) })
	})
}

func TestRequestInFlightKeepsItsContextAndEndsTheDrain(t *testing.T) {
	inBubble(t, func(t *testing.T, p protocol) {
		const work = 7300 * time.Millisecond // by then Shutdown polls twice a second
		f := p.start(t, st.NewPipes(), func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush() // which does not make it a stream
			time.Sleep(work)
			fmt.Fprint(w, r.Context().Err())
		})
		reply := f.goGet("/")
		synctest.Wait()
		f.wantStop(t, work)
		(<-reply).Want(t, http.StatusOK, "<nil>")
	})
}

func TestIdleConnectionDoesNotDelayTheDrain(t *testing.T) {
	for idle, within := range map[time.Duration]time.Duration{0: 50 * time.Millisecond, time.Minute: 5 * time.Millisecond} {
		inBubble(t, func(t *testing.T, p protocol) {
			f := p.start(t, st.NewPipes(), hello)
			f.get("/").Want(t, http.StatusOK, "hello")
			time.Sleep(idle)
			synctest.Wait()
			if !p.http2 {
				f.wantStop(t, 0)
			}
			f.wantStop(t, within)
		})
	}
}

func TestSilentConnectionDoesNotDelayTheDrain(t *testing.T) {
	for age, within := range map[time.Duration]time.Duration{0: 50 * time.Millisecond, time.Second: 0} {
		inBubble(t, func(t *testing.T, p protocol) {
			pipes := st.NewPipes()
			f := p.start(t, pipes, hello)
			silent, err := pipes.Dial(t.Context(), "", "")
			testkit.NoError(t, err)
			time.Sleep(age)
			f.wantStop(t, within)
			if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Errorf("the silent client read %v, want EOF", err)
			}
		})
	}
}

func TestRequestOnAConnectionAcceptedJustBeforeTheDrainIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipes := st.NewPipes()
		f := plain.start(t, pipes, hello)
		c, err := pipes.Dial(t.Context(), "", "")
		testkit.NoError(t, err)
		stopped := f.stop(time.Minute)
		time.Sleep(20 * time.Millisecond)

		fmt.Fprint(c, "GET / HTTP/1.1\r\nHost: pipe\r\n\r\n")
		reply := st.Read(http.ReadResponse(bufio.NewReader(c), nil)) //nolint:bodyclose // Read closes it
		reply.Want(t, http.StatusOK, "hello")
		if !reply.Close {
			t.Error("the response let the client keep the connection")
		}
		testkit.NoError(t, <-stopped)
	})
}

func TestEventStreamIsToldToEndAndAwaited(t *testing.T) {
	inBubble(t, func(t *testing.T, p protocol) {
		f := p.start(t, st.NewPipes(), func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/plain" { // on HTTP/2 it shares the stream's connection
				time.Sleep(time.Second)
				fmt.Fprint(w, r.Context().Err())
				return
			}
			w.Header().Set("Content-Type", "Text/Event-Stream; charset=utf-8")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			time.Sleep(2 * time.Second)
			fmt.Fprint(w, context.Cause(r.Context()))
		})
		stream := f.goGet("/events")
		synctest.Wait()
		request := f.goGet("/plain")
		synctest.Wait()
		f.wantStop(t, 2*time.Second)
		(<-stream).Want(t, http.StatusOK, httpserver.ErrDraining.Error())
		(<-request).Want(t, http.StatusOK, "<nil>")
	})
}

func TestAcceptHeaderMarksAStreamOnlyIfItAcceptsNothingElse(t *testing.T) {
	for accept, want := range map[string]string{
		"text/event-stream":                   httpserver.ErrDraining.Error(),
		"application/json, text/event-stream": "<nil>",
	} {
		inBubble(t, func(t *testing.T, p protocol) {
			f := p.start(t, st.NewPipes(), func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(time.Second)
				fmt.Fprint(w, context.Cause(r.Context()))
			})
			req, err := http.NewRequest(http.MethodGet, f.url, nil)
			testkit.NoError(t, err)
			req.Header.Set("Accept", accept)
			reply := st.Async(func() st.Reply { return st.Read(f.client.Do(req)) }) //nolint:bodyclose // Read closes it
			synctest.Wait()
			f.wantStop(t, time.Second)
			(<-reply).Want(t, http.StatusOK, want)
		})
	}
}

func TestLongPollHearsOfTheDrain(t *testing.T) {
	inBubble(t, func(t *testing.T, p protocol) {
		f := p.start(t, st.NewPipes(), func(w http.ResponseWriter, r *http.Request) {
			<-httpserver.Draining(r.Context())
			fmt.Fprint(w, r.Context().Err())
		})
		reply := f.goGet("/")
		synctest.Wait()
		f.wantStop(t, 0)
		(<-reply).Want(t, http.StatusOK, "<nil>")
	})
	if httpserver.Draining(t.Context()) != nil {
		t.Error("a context from no request has a channel")
	}
}

func TestDeadlineCutsRequestsAndAwaitsTheirHandlers(t *testing.T) {
	inBubble(t, func(t *testing.T, p protocol) {
		var returned atomic.Bool
		f := p.start(t, st.NewPipes(), func(_ http.ResponseWriter, r *http.Request) {
			<-r.Context().Done()
			time.Sleep(300 * time.Millisecond)
			returned.Store(true)
		})
		reply := f.goGet("/")
		synctest.Wait()
		began := time.Now()
		err := <-f.stop(20 * time.Second)

		testkit.ErrorContains(t, err, "cut 1 connection")
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v does not wrap DeadlineExceeded", err)
		}
		if took := time.Since(began); !returned.Load() || took != 19300*time.Millisecond {
			t.Errorf("Stop took %v, and the handler had returned: %v", took, returned.Load())
		}
		if got := <-reply; got.Err == nil {
			t.Errorf("the cut request looked like a success: %+v", got)
		}
	})
}

func TestHandlerThatNeverReturnsIsReportedAtTheDeadline(t *testing.T) {
	inBubble(t, func(t *testing.T, p protocol) {
		release := make(chan struct{})
		defer close(release)
		f := p.start(t, st.NewPipes(), func(http.ResponseWriter, *http.Request) { <-release })
		f.goGet("/")
		synctest.Wait()
		began := time.Now()
		testkit.ErrorContains(t, <-f.stop(time.Second), "has still not returned")
		if took := time.Since(began); took != time.Second {
			t.Errorf("Stop took %v", took)
		}
	})
}

func TestHandlerIsAwaitedAfterItsClientHasGone(t *testing.T) {
	inBubble(t, func(t *testing.T, p protocol) {
		var returned atomic.Bool
		f := p.start(t, st.NewPipes(), func(http.ResponseWriter, *http.Request) {
			time.Sleep(10 * time.Second)
			returned.Store(true)
		})
		f.client.Timeout = time.Second
		f.get("/")
		f.client.CloseIdleConnections()
		f.wantStop(t, 9*time.Second)
		if !returned.Load() {
			t.Error("Stop returned before the handler")
		}
	})
}

func TestHijackedConnection(t *testing.T) {
	farewell := func(c net.Conn) {
		time.Sleep(time.Second)
		fmt.Fprint(c, "bye")
		_ = c.Close()
	}
	for name, tc := range map[string]struct {
		use       func(context.Context, net.Conn)
		took      time.Duration
		read, err string
	}{
		"is told through the context": {
			use:  func(ctx context.Context, c net.Conn) { <-ctx.Done(); farewell(c) },
			took: time.Second, read: "bye",
		},
		"is awaited after its handler has returned": {
			use: func(ctx context.Context, c net.Conn) {
				go func() { <-httpserver.Draining(ctx); farewell(c) }()
			},
			took: time.Second, read: "bye",
		},
		"is awaited until its handler returns": {
			use:  func(_ context.Context, c net.Conn) { _ = c.Close(); time.Sleep(3 * time.Second) },
			took: 3 * time.Second,
		},
		"is cut at the deadline": {
			use: func(_ context.Context, c net.Conn) {
				go func() { _, _ = io.Copy(io.Discard, c); farewell(c) }()
			},
			took: 20 * time.Second, err: "cut 1 connection",
		},
		"is closed if its handler panics": {
			use: func(context.Context, net.Conn) { panic(http.ErrAbortHandler) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pipes := st.NewPipes()
				f := plain.start(t, pipes, func(w http.ResponseWriter, r *http.Request) {
					c, _, err := w.(http.Hijacker).Hijack()
					if err != nil {
						t.Error(err)
					}
					tc.use(r.Context(), c)
				})
				c, err := pipes.Dial(t.Context(), "", "")
				testkit.NoError(t, err)
				fmt.Fprint(c, "GET / HTTP/1.1\r\nHost: pipe\r\n\r\n")
				read := st.Async(func() string { b, _ := io.ReadAll(c); return string(b) })
				synctest.Wait()

				began := time.Now()
				if err := <-f.stop(20 * time.Second); tc.err == "" {
					testkit.NoError(t, err)
				} else {
					testkit.ErrorContains(t, err, tc.err)
				}
				if took, got := time.Since(began), <-read; took != tc.took || got != tc.read {
					t.Errorf("Stop took %v and the client read %q, want %v and %q", took, got, tc.took, tc.read)
				}
			})
		})
	}
}

func TestEveryHandledRequestIsAnsweredInFullUnderLoad(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, p protocol) {
		body := strings.Repeat("x", 20_000)
		var handled, answered atomic.Int64
		busy := make(chan struct{})
		f := p.start(t, st.Listen(t), func(w http.ResponseWriter, _ *http.Request) {
			if handled.Add(1) == 200 {
				close(busy)
			}
			_, _ = io.WriteString(w, body)
		})
		var clients sync.WaitGroup
		for range 8 {
			clients.Go(func() {
				for reply := f.get("/"); reply.Err == nil && reply.Body == body; reply = f.get("/") {
					answered.Add(1)
				}
			})
		}
		<-busy
		testkit.NoError(t, <-f.stop(time.Minute))
		atStop := handled.Load()
		clients.Wait()
		if handled.Load() != atStop || answered.Load() != atStop {
			t.Errorf("handled %d by the end of Stop and %d in all; answered %d", atStop, handled.Load(), answered.Load())
		}
	})
}
