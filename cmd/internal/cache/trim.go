package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What a cache keeps.
const (
	maxIdle = 5 * 24 * time.Hour
	maxSize = 1 << 30 // bytes
)

// Trim removes the entries that have not been used for five days, and then the
// least recently used beyond 1 GiB. It looks at most once an hour, and leaves
// alone the files that are not its own.
func (c Cache) Trim() {
	stamp := filepath.Join(c.dir, "trimmed"+suffix)
	if c.dir == "" || recent(stamp) || os.WriteFile(stamp, nil, 0o600) != nil {
		return
	}
	var size int64
	for _, entry := range c.newestFirst() {
		if size += entry.Size(); size > maxSize || time.Since(entry.ModTime()) > maxIdle {
			_ = os.Remove(filepath.Join(c.dir, entry.Name())) // another run may have been first
		}
	}
}

func (c Cache) newestFirst() (entries []fs.FileInfo) {
	files, _ := os.ReadDir(c.dir) // those that it could read
	for _, file := range files {
		if info, err := file.Info(); err == nil && isEntry(file.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return entries
}

func isEntry(name string) bool {
	stem, ours := strings.CutSuffix(name, suffix)
	return ours && (len(stem) == 2*len(Key{}) || strings.HasPrefix(stem, "draft"))
}
