// Package wholefile rewrites a set of files: all of them, or none.
//
// Like gofmt it writes into the files that are there, and does not rename new
// ones over them. So a file keeps its owner, mode and hard links, a symbolic
// link is followed even to a file that does not exist yet, and no draft ever
// lies among the user's source.
package wholefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// Write gives each file its new content. After a failure, or a signal to end
// the process, it puts the old contents back and returns an error. Against a
// kill that cannot be caught, they are first copied to a temporary directory.
func Write(ctx context.Context, contents map[string][]byte) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	return write(contents, ctx.Err)
}

func write(contents map[string][]byte, interrupted func() error) error {
	backups, err := os.MkdirTemp("", "lockgraph-backup-")
	if err != nil {
		return err
	}
	j := journal{backups: backups}
	if err = j.writeAll(contents, interrupted); err != nil {
		if failed := j.undo(); failed != nil {
			return fmt.Errorf("%w\nNor could the old contents be put back: %w\nThey are in %s", err, failed, backups)
		}
		err = fmt.Errorf("%w; nothing was changed", err)
	}
	return errors.Join(err, os.RemoveAll(backups))
}

// A journal remembers what the files held that have been opened for writing.
type journal struct {
	backups   string
	originals []original
}

type original struct {
	path    string
	existed bool
	content []byte
}

func (j *journal) writeAll(contents map[string][]byte, interrupted func() error) error {
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		if err := j.write(path, contents[path]); err != nil {
			return err
		}
		if interrupted() != nil {
			return errors.New("interrupted")
		}
	}
	return nil
}

func (j *journal) write(path string, content []byte) error {
	old, err := j.backUp(path)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	j.originals = append(j.originals, old)
	return overwrite(f, content)
}

func (j *journal) backUp(path string) (original, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return original{path: path}, nil
	case err == nil && !info.Mode().IsRegular():
		return original{}, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return original{}, err
	}
	backup := filepath.Join(j.backups, fmt.Sprintf("%d-%s", len(j.originals), filepath.Base(path)))
	return original{path, true, content}, os.WriteFile(backup, content, 0o600)
}

// overwrite truncates last, so that on a full disk the old content still fits.
func overwrite(f *os.File, content []byte) error {
	_, err := f.Write(content)
	if err == nil {
		err = f.Truncate(int64(len(content)))
	}
	return errors.Join(err, f.Close())
}

func (j *journal) undo() (err error) {
	for _, old := range slices.Backward(j.originals) {
		err = errors.Join(err, old.restore())
	}
	return err
}

func (o original) restore() error {
	if !o.existed {
		target, err := filepath.EvalSymlinks(o.path)
		if err != nil {
			return err
		}
		return os.Remove(target)
	}
	f, err := os.OpenFile(o.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return overwrite(f, o.content)
}
