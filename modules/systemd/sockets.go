package systemd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"

	"github.com/coreos/go-systemd/v22/activation"
)

// Sockets holds the sockets that systemd passed to the process. It leaves them
// alone until Listener is first called. From then on each must be taken, or the
// start fails: clients of a socket that nothing serves would wait for ever.
type Sockets struct {
	mu        sync.Mutex // guards the fields below
	asked     []string
	untaken   []*os.File
	listeners []net.Listener
	err       error
}

func newSockets() *Sockets { return new(Sockets) }

// Listener takes the next socket whose FileDescriptorName is name, or with an
// empty name the next of all. It returns nil if there is none, as it does
// outside systemd; a server given a nil Listener binds its address instead.
// A socket that is not a listening stream fails the start.
func (s *Sockets) Listener(name string) net.Listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked == nil {
		s.untaken = activation.Files(true)
	}
	s.asked = append(s.asked, name)

	i := slices.IndexFunc(s.untaken, func(f *os.File) bool { return name == "" || f.Name() == name })
	if i < 0 {
		return nil
	}
	file := s.untaken[i]
	s.untaken = slices.Delete(s.untaken, i, i+1)
	defer file.Close() // the listener has a descriptor of its own
	ln, err := net.FileListener(file)
	if err != nil {
		s.err = errors.Join(s.err, fmt.Errorf("the socket %q from systemd is not a ListenStream: %w", file.Name(), err))
		return nil
	}
	s.listeners = append(s.listeners, ln)
	return ln
}

func (s *Sockets) check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.err
	for _, f := range s.untaken {
		err = errors.Join(err, fmt.Errorf("nothing took the socket %q from systemd; the application asked for %q", f.Name(), s.asked))
	}
	return err
}

// Dispose closes the process's copies of the sockets. The application calls it
// after their users have closed. systemd keeps its own copies, on which new
// connections queue for the next process.
func (s *Sockets) Dispose(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.untaken {
		_ = f.Close()
	}
	for _, ln := range s.listeners {
		_ = ln.Close() // its server has usually done so
	}
	s.untaken, s.listeners = nil, nil
	return nil
}
