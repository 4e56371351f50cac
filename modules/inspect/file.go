package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/natefinch/atomic"
	"go.uber.org/zap"

	"github.com/ebb/ebb/app"
	"github.com/ebb/ebb/lifecycle"
)

// replaceable returns the absolute form of path, unless something is there that
// a rename should not replace, such as a device or a link.
func replaceable(path string) (string, error) {
	info, err := os.Lstat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the page cannot be saved: %w", err)
	}
	return filepath.Abs(path)
}

func (s *Server) save() error {
	if s.file == "" {
		return nil
	}
	g := s.app.Graph()
	if refused(g) {
		return nil
	}
	var page bytes.Buffer
	err := Write(&page, s.afterwards(g), HTML)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(s.file), 0o777)
	}
	if err == nil {
		err = atomic.WriteFile(s.file, &page)
	}
	if err != nil {
		return fmt.Errorf("saving the page to %s: %w", s.file, err)
	}
	s.log.Info("saved the page", zap.String("file", s.file))
	return nil
}

// refused reports whether the start ended among the First components. One of
// them may be a lock that another copy of the program holds, and the file is
// then that copy's.
func refused(g app.Graph) bool {
	var firstStarted, restStarted bool
	for _, c := range g.Components {
		if c.First && (c.Build.End.IsZero() || c.Build.Err != nil) {
			return true
		}
		if !c.Start.Begin.IsZero() {
			firstStarted, restStarted = firstStarted || c.First, restStarted || !c.First
		}
	}
	return g.StartErr != nil && firstStarted && !restStarted
}

// afterwards ends the close in g, which would otherwise be shown for ever as
// waiting for the step that saves it.
func (s *Server) afterwards(g app.Graph) app.Graph {
	now, name := time.Now(), fmt.Sprintf("%T", s)
	g.State, g.Close.End = app.StateClosed, now
	g.Waiting = slices.DeleteFunc(g.Waiting, func(step app.StepInfo) bool { return !step.GivenUp })
	for i := range g.Components {
		if c := &g.Components[i]; c.Name == name && c.State == lifecycle.Closing {
			c.State, c.Close.End = lifecycle.Closed, now
		}
	}
	return g
}
