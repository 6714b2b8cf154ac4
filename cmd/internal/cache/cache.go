// Package cache keeps results in a folder, each under the hash of all that it
// was made from.
//
// An entry is one file: a checksum of the key and the content, and the content.
// It is renamed into place, and two runs write the same bytes under one key, so
// runs need no lock. A cache only ever saves time: an entry that is damaged is
// missing, and one that cannot be written is not kept.
package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A Key names an entry.
type Key [sha256.Size]byte

// Executable returns a hash of this program, for the keys of what it makes. A
// version would not tell two checkouts apart.
var Executable = sync.OnceValues(func() (Key, error) {
	path, err := os.Executable()
	if err != nil {
		return Key{}, err
	}
	f, err := os.Open(path)
	if err != nil {
		return Key{}, err
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return Key(h.Sum(nil)), err
})

// A Cache is a folder of entries. The zero value keeps nothing.
type Cache struct{ dir string }

// Open returns the cache in dir, which it makes if it can.
func Open(dir string) Cache {
	if os.MkdirAll(dir, 0o700) != nil { // entries quote source
		return Cache{}
	}
	return Cache{dir}
}

const suffix = ".lockgraph"

func (c Cache) path(key Key) string { return filepath.Join(c.dir, hex.EncodeToString(key[:])+suffix) }

// Get returns the content of an entry.
func (c Cache) Get(key Key) (content []byte, ok bool) {
	if c.dir == "" {
		return nil, false
	}
	data, err := os.ReadFile(c.path(key))
	if err != nil || len(data) < crc32.Size || binary.BigEndian.Uint32(data) != checksum(key, data[crc32.Size:]) {
		return nil, false
	}
	touch(c.path(key))
	return data[crc32.Size:], true
}

// Put adds an entry, or mends it.
func (c Cache) Put(key Key, content []byte) {
	if c.dir == "" {
		return
	}
	draft, err := os.CreateTemp(c.dir, "draft*"+suffix)
	if err != nil {
		return
	}
	_, err = draft.Write(append(binary.BigEndian.AppendUint32(nil, checksum(key, content)), content...))
	if closed := draft.Close(); err != nil || closed != nil || os.Rename(draft.Name(), c.path(key)) != nil {
		_ = os.Remove(draft.Name()) // or else Trim will
	}
}

func checksum(key Key, content []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, content)
}

// touch records a use in the file's time, to the hour.
func touch(path string) {
	if !recent(path) {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // in a read-only folder nothing is trimmed either
	}
}

func recent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < time.Hour
}
