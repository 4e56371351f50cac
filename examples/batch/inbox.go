package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"github.com/ebb/ebb/modules/config"
)

// Inbox makes jobs of the files dropped in a folder. A file's extension names its plugin.
type Inbox struct {
	data     DataDir
	spool    *Spool
	plugins  Plugins
	settings *config.Live[Settings]
	log      *zap.Logger
	seen     map[string]fs.FileInfo // at the last sweep; sweeps do not overlap
}

// NewInbox creates the folder.
func NewInbox(data DataDir, spool *Spool, plugins Plugins, settings *config.Live[Settings], log *zap.Logger) (*Inbox, error) {
	err := errors.Join(os.MkdirAll(data.Path("inbox"), 0o750), os.MkdirAll(data.Path("refused"), 0o750))
	return &Inbox{data: data, spool: spool, plugins: plugins, settings: settings, log: log}, err
}

// Sweep takes the files that have not changed since the last sweep and that
// nobody is known to be writing.
func (in *Inbox) Sweep(ctx context.Context) error {
	entries, err := os.ReadDir(in.data.Path("inbox"))
	before := in.seen
	in.seen = map[string]fs.FileInfo{}
	for _, entry := range entries {
		name := entry.Name()
		plugin := strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
		file, statErr := entry.Info()
		if statErr != nil || !file.Mode().IsRegular() || file.Size() == 0 || name[0] == '.' || in.plugins[plugin] == nil {
			continue
		}
		old := before[name]
		if old != nil && old.Size() == file.Size() && old.ModTime().Equal(file.ModTime()) && !hasWriter(in.data.Path("inbox", name)) {
			err = errors.Join(err, in.take(ctx, file, plugin))
		} else {
			in.seen[name] = file
		}
	}
	return err
}

func (in *Inbox) take(ctx context.Context, file fs.FileInfo, plugin string) error {
	path := in.data.Path("inbox", file.Name())
	if limit := in.settings.Get().MaxFileBytes; file.Size() > limit {
		refused := in.data.Path("refused", rand.Text()+"."+plugin)
		in.log.Warn("refusing a file over the limit", zap.String("file", path), zap.Int64("limit", limit), zap.String("to", refused))
		return os.Rename(path, refused)
	}
	job, err := in.spool.Take(ctx, plugin, path)
	if err == nil {
		in.log.Info("took a file", zap.String("file", path), zap.String("job", job.ID))
	}
	return err
}
