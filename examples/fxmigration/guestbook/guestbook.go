// Package guestbook is an ordinary fx service, which knows nothing of ebb. It
// locks a folder, and appends the body of each POST to a buffered file there.
package guestbook

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/fx"
)

// Options returns the service, as the command line configures it.
func Options() fx.Option {
	var config Config
	flag.StringVar(&config.Dir, "dir", ".", "the folder for the lock and the entries")
	flag.StringVar(&config.Addr, "listen", "127.0.0.1:8080", "the address to serve on")
	stopTimeout := flag.Duration("stop-timeout", 5*time.Second, "how long stopping may take")
	flag.Parse()

	return fx.Options(
		fx.StopTimeout(*stopTimeout),
		fx.Supply(config),
		fx.Module("store", fx.Provide(Lock, fx.Private), fx.Provide(OpenBook)),
		fx.Module("web", fx.Invoke(Serve)),
	)
}

// Config holds the settings.
type Config struct{ Dir, Addr string }

// Folder is a folder that no other copy of the service is using.
type Folder string

// Lock takes the folder by creating a file in it.
func Lock(lc fx.Lifecycle, config Config) (Folder, error) {
	name := filepath.Join(config.Dir, "guestbook.lock")
	file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", fmt.Errorf("is another copy running? %w", err)
	}
	lc.Append(fx.StopHook(func() error { return os.Remove(name) }))
	return Folder(config.Dir), file.Close()
}

// Book keeps entries, and writes the last of them out when it is stopped.
type Book struct {
	mu     sync.Mutex // guards buffer
	buffer *bufio.Writer
}

// OpenBook opens the file of entries.
func OpenBook(lc fx.Lifecycle, folder Folder) (*Book, error) {
	file, err := os.OpenFile(filepath.Join(string(folder), "guestbook.txt"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	book := &Book{buffer: bufio.NewWriter(file)}
	lc.Append(fx.StopHook(file.Close))
	lc.Append(fx.StopHook(book.flush))
	return book, nil
}

func (b *Book) flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Flush()
}

// ServeHTTP adds the request's body as an entry.
func (b *Book) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	entry, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<10))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, err := fmt.Fprintf(b.buffer, "%q\n", entry); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// Serve binds the address and serves the book on it.
func Serve(lc fx.Lifecycle, config Config, book *Book) error {
	listener, err := net.Listen("tcp", config.Addr)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("POST /", book)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	lc.Append(fx.StartStopHook(func() {
		go server.Serve(listener) //nolint:errcheck // it ends with Shutdown
		fmt.Printf("curl -d hello http://%v\n", listener.Addr())
	}, server.Shutdown))
	return nil
}
