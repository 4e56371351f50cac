package inspect

import (
	"errors"
	"net"

	"github.com/ebb/ebb/modules/internal/serving"
)

const defaultAddr = "127.0.0.1:8082"

// Config holds the module's settings. The zero value serves on 127.0.0.1:8082
// and writes no file.
type Config struct {
	// Addr is the TCP address to bind; port 0 picks a free port. The page has no
	// authentication.
	Addr string
	// Listener, if not nil, is served in place of Addr. The module closes it.
	Listener net.Listener
	// File, if not empty, is replaced atomically by the page at the end of the
	// close, after a failed start too. It is left alone if the start ended among
	// the app.First components, as it does when another copy holds a lock.
	File string
	// FileOnly writes File and serves nothing.
	FileOnly bool
}

func (c Config) validate() error {
	switch {
	case !c.FileOnly:
		return serving.CheckAddr("inspect", c.Addr, c.Listener)
	case c.File == "":
		return errors.New("inspect: FileOnly is set, but File is empty")
	}
	return nil
}
