package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strings"
)

// Spool keeps the files of unfinished jobs, each named ID.PLUGIN. A file enters
// by one rename, and from then on is a job even if the process dies before the
// database hears of it.
type Spool struct {
	data  DataDir
	store *Store
}

// OpenSpool completes whatever the last process was doing when it ended.
func OpenSpool(ctx context.Context, data DataDir, store *Store) (*Spool, error) {
	s := &Spool{data, store}
	err := os.RemoveAll(data.Path("partial"))
	for _, folder := range []string{"partial", "spool", "failed"} {
		err = errors.Join(err, os.MkdirAll(data.Path(folder), 0o750))
	}
	files, readErr := os.ReadDir(data.Path("spool"))
	if err := errors.Join(err, readErr, syncPath(data.Path())); err != nil {
		return nil, err
	}
	for _, file := range files {
		id, plugin, ok := strings.Cut(file.Name(), ".")
		if !ok || id == "" {
			continue
		}
		job := Job{ID: id, Plugin: plugin}
		if err := store.Add(ctx, job); err != nil {
			return nil, err
		}
		if err := s.Tidy(ctx, job); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Spool) path(folder string, job Job) string {
	return s.data.Path(folder, job.ID+"."+job.Plugin)
}

// Receive makes a job of content. If it fails, there is no job.
func (s *Spool) Receive(ctx context.Context, plugin string, content io.Reader) (Job, error) {
	file, err := os.CreateTemp(s.data.Path("partial"), "")
	if err != nil {
		return Job{}, err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return Job{}, errors.Join(err, os.Remove(file.Name()))
	}
	job, err := s.Take(context.WithoutCancel(ctx), plugin, file.Name())
	if err != nil {
		os.Remove(file.Name())
		os.Remove(s.path("spool", job))
	}
	return job, err
}

// Take moves a file into the spool and queues its job.
func (s *Spool) Take(ctx context.Context, plugin, path string) (Job, error) {
	job := Job{ID: rand.Text(), Plugin: plugin}
	if err := syncPath(path); err != nil {
		return job, err
	}
	if err := os.Rename(path, s.path("spool", job)); err != nil {
		return job, err
	}
	if err := syncPath(s.data.Path("spool")); err != nil {
		return job, err
	}
	return job, s.store.Add(ctx, job)
}

// Read returns a job's file.
func (s *Spool) Read(job Job) ([]byte, error) { return os.ReadFile(s.path("spool", job)) }

// Tidy removes the file of a job that is done, and sets aside that of a failed one.
func (s *Spool) Tidy(ctx context.Context, job Job) error {
	status, err := s.store.Status(ctx, job.ID)
	switch status.State {
	case done:
		err = os.Remove(s.path("spool", job))
	case failed:
		err = os.Rename(s.path("spool", job), s.path("failed", job))
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
