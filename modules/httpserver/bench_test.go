package httpserver_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ebb/ebb/internal/testkit"
	"github.com/ebb/ebb/modules/httpserver"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

// A contender serves h on ln until its stop is called.
type contender func(b *testing.B, ln net.Listener, h http.Handler) (stop func(context.Context) error)

func withEbb(b *testing.B, ln net.Listener, h http.Handler) func(context.Context) error {
	s := httpserver.New(h, httpserver.Config{Listener: ln}, nil)
	testkit.NoError(b, s.Start(b.Context()))
	return s.Stop
}

func withNetHTTP(headerTimeout, idleTimeout time.Duration) contender {
	return func(_ *testing.B, ln net.Listener, h http.Handler) func(context.Context) error {
		s := &http.Server{Handler: h, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
		go s.Serve(ln) //nolint:errcheck // it ends with Shutdown
		return s.Shutdown
	}
}

// BenchmarkThroughput gives the servers short turns, so that a noisy machine
// slows them alike, and reports the median ratio of their rates. The handler
// does nothing; with the raw client, which costs little, that is the worst case.
func BenchmarkThroughput(b *testing.B) {
	b.Run("http.Client", func(b *testing.B) { compare(b, goClient) })
	b.Run("raw", func(b *testing.B) { compare(b, rawClient) })
}

// A client connects to addr and returns a function that makes one request.
type client func(b *testing.B, addr net.Addr) (request func() error)

func compare(b *testing.B, connect client) {
	var turns []func() time.Duration
	for _, start := range []contender{withEbb, withNetHTTP(0, 0), withNetHTTP(10*time.Second, 2*time.Minute)} {
		ln := st.Listen(b)
		defer start(b, ln, hello)(context.Background()) //nolint:errcheck // the connections are idle
		turns = append(turns, load(b, ln.Addr(), connect))
	}
	var ofBare, ofTimeouts []float64
	for round := 0; b.Loop(); round++ {
		var took [3]float64
		for i := range turns {
			next := (round + i) % len(turns)
			took[next] = turns[next]().Seconds()
		}
		ofBare, ofTimeouts = append(ofBare, took[1]/took[0]), append(ofTimeouts, took[2]/took[0])
	}
	b.ReportMetric(median(ofBare), "x-bare")
	b.ReportMetric(median(ofTimeouts), "x-same-timeouts")
}

// load returns a function that times 50 requests on each of 8 connections.
func load(b *testing.B, addr net.Addr, connect client) func() time.Duration {
	var requests []func() error
	for range 8 {
		requests = append(requests, connect(b, addr))
	}
	return func() time.Duration {
		began := time.Now()
		var clients sync.WaitGroup
		for _, request := range requests {
			clients.Go(func() {
				for range 50 {
					if err := request(); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		clients.Wait()
		return time.Since(began)
	}
}

func goClient(_ *testing.B, addr net.Addr) func() error {
	c, url := &http.Client{Transport: new(http.Transport)}, "http://"+addr.String()
	return func() error { return st.Read(c.Get(url)).Err } //nolint:bodyclose // Read closes it
}

func rawClient(b *testing.B, addr net.Addr) func() error {
	c, err := net.Dial("tcp", addr.String())
	testkit.NoError(b, err)
	b.Cleanup(func() { _ = c.Close() })
	r, request := bufio.NewReader(c), []byte("GET / HTTP/1.1\r\nHost: bench\r\n\r\n")
	return func() error {
		if _, err := c.Write(request); err != nil {
			return err
		}
		return skipPast(r, "hello")
	}
}

func skipPast(r *bufio.Reader, body string) error {
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return err
		}
		if string(line) == "\r\n" {
			_, err = r.Discard(len(body))
			return err
		}
	}
}

func median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[len(xs)/2]
}

// BenchmarkLastRequestToClosed measures from the return of a handler that
// outlasts the start of the drain by 600 ms to the return of the drain.
func BenchmarkLastRequestToClosed(b *testing.B) {
	for name, start := range map[string]contender{"ebb": withEbb, "Shutdown": withNetHTTP(0, 0)} {
		b.Run(name, func(b *testing.B) {
			var lags []float64
			for b.Loop() {
				entered, finished := make(chan struct{}), make(chan time.Time, 1)
				ln := st.Listen(b)
				stop := start(b, ln, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					close(entered)
					time.Sleep(600 * time.Millisecond)
					fmt.Fprint(w, "hello")
					finished <- time.Now()
				}))
				reply := st.Async(func() st.Reply { return st.Get(ln.Addr(), "/") })
				<-entered
				testkit.NoError(b, stop(b.Context()))
				lags = append(lags, time.Since(<-finished).Seconds()*1000)
				(<-reply).Want(b, http.StatusOK, "hello")
			}
			b.ReportMetric(median(lags), "median-ms")
			b.ReportMetric(slices.Max(lags), "worst-ms")
		})
	}
}
