// Package wholefile replaces files so that a failure leaves the old ones.
package wholefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives each file its new content. It writes all of them beside their
// places before it renames any, so a full disk or a missing permission changes
// nothing. A file that exists keeps its mode, and a link stays a link.
func Write(contents map[string][]byte) error {
	drafts := make(map[string]string) // by the path that each replaces
	defer func() {
		for _, draft := range drafts {
			_ = os.Remove(draft) // gone already, unless something failed
		}
	}()
	for path, content := range contents {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		drafts[path] = filepath.Join(filepath.Dir(path), ".lockgraph-"+rand.Text())
		if err := writeDraft(drafts[path], path, content); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, cause(err))
		}
	}
	for path, draft := range drafts {
		if err := os.Rename(draft, path); err != nil {
			return fmt.Errorf("cannot replace %s: %w", path, cause(err))
		}
	}
	return nil
}

func writeDraft(draft, path string, content []byte) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err == nil && old != nil {
		err = f.Chmod(old.Mode())
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// cause leaves out the name of the draft, which would only puzzle.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
