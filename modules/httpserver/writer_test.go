package httpserver_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ebb/ebb/internal/testkit"
	st "github.com/ebb/ebb/modules/internal/servingtest"
)

func is[I any](v any) bool { _, ok := v.(I); return ok }

func abilities(w http.ResponseWriter) string {
	return fmt.Sprint(is[http.Flusher](w), is[http.Hijacker](w), is[http.Pusher](w), is[io.ReaderFrom](w),
		is[io.StringWriter](w), is[interface{ CloseNotify() <-chan bool }](w),
		http.NewResponseController(w).SetWriteDeadline(time.Time{}))
}

func TestWriterCanDoWhatThatOfNetHTTPCan(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, p protocol) {
		f := p.start(t, st.Listen(t), func(w http.ResponseWriter, _ *http.Request) {
			bare := w.(interface{ Unwrap() http.ResponseWriter }).Unwrap()
			if got, want := abilities(w), abilities(bare); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			_, _ = io.Copy(w, io.LimitReader(strings.NewReader("copied"), 100))
		})
		f.get("/").Want(t, http.StatusOK, "copied")
	})
}

func TestHijackedConnectionCanBeHalfClosed(t *testing.T) {
	heard := make(chan string, 1)
	f := plain.start(t, st.Listen(t), func(w http.ResponseWriter, _ *http.Request) {
		c, _, _ := w.(http.Hijacker).Hijack()
		defer c.Close()
		if !is[*net.TCPConn](c.(interface{ NetConn() net.Conn }).NetConn()) {
			t.Error("NetConn is not the socket")
		}
		_ = c.(interface{ CloseWrite() error }).CloseWrite()
		rest, _ := io.ReadAll(c)
		heard <- string(rest)
	})
	c, err := new(net.Dialer).DialContext(context.Background(), "tcp", f.Addr().String())
	testkit.NoError(t, err)
	fmt.Fprint(c, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
	_, _ = io.ReadAll(c)
	fmt.Fprint(c, "still open")
	testkit.NoError(t, c.Close())
	if got := <-heard; got != "still open" {
		t.Errorf("heard %q", got)
	}
}

func TestTemporaryFilesOfAFormAreRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	inBubble(t, func(t *testing.T, p protocol) {
		count := func() int { files, _ := os.ReadDir(dir); return len(files) }
		f := p.start(t, st.NewPipes(), func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.ParseMultipartForm(1), count())
		})
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		part, _ := form.CreateFormFile("file", "file")
		fmt.Fprint(part, "more than one byte")
		testkit.NoError(t, form.Close())

		st.Read(f.client.Post(f.url, form.FormDataContentType(), &body)).Want(t, http.StatusOK, "<nil> 1") //nolint:bodyclose // Read closes it
		synctest.Wait()
		if n := count(); n != 0 {
			t.Errorf("%d files are left", n)
		}
	})
}
