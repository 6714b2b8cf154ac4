package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamagedEntryIsMissingUntilMended(t *testing.T) {
	c, key, other := Open(t.TempDir()), Key{1}, Key{2}
	c.Put(key, []byte("content"))
	c.Put(other, []byte("content"))
	whole, err := os.ReadFile(c.path(key))
	must(t, err)
	misplaced, err := os.ReadFile(c.path(other))
	must(t, err)
	damaged := [][]byte{misplaced}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		damaged = append(damaged, flipped, whole[:i])
	}
	for _, data := range damaged {
		must(t, os.WriteFile(c.path(key), data, 0o600))
		if got, ok := c.Get(key); ok {
			t.Errorf("%q reads as %q", data, got)
		}
	}
	c.Put(key, []byte("content"))
	if got, _ := c.Get(key); string(got) != "content" {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentRunsSeeWholeEntries(t *testing.T) {
	dir, content := t.TempDir(), bytes.Repeat([]byte("lock"), 1<<15)
	Open(dir).Put(Key{}, content)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 20 {
				c := Open(dir)
				c.Put(Key{}, content)
				c.Trim()
				if got, _ := c.Get(Key{}); !bytes.Equal(got, content) {
					t.Errorf("got %d bytes of %d", len(got), len(content))
				}
			}
		})
	}
	runs.Wait()
}

func TestUnwritableFolderKeepsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o600))
	gone := Open("gone")
	must(t, os.Remove("gone"))
	for _, c := range []Cache{Open(filepath.Join("file", "cache")), gone, {}} {
		c.Put(Key{}, []byte("content"))
		c.Trim()
		if _, ok := c.Get(Key{}); ok {
			t.Errorf("%v has the entry", c)
		}
	}
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("there are now %v", files)
	}
}

func TestTrim(t *testing.T) {
	c := Open(t.TempDir())
	age := func(path string, days int, size int64) string {
		f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		must(t, err)
		if size > 0 {
			must(t, f.Truncate(size)) // sparse
		}
		must(t, f.Close())
		must(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -days)))
		return path
	}
	c.Put(Key{1}, nil)
	kept := map[string]bool{
		age(c.path(Key{1}), 9, 0):                         true, // used below
		age(c.path(Key{2}), 9, 0):                         false,
		age(filepath.Join(c.dir, "draft7"+suffix), 9, 0):  false,
		age(filepath.Join(c.dir, "notes"+suffix), 100, 0): true,
		age(c.path(Key{3}), 1, maxSize/2):                 true,
	}
	expect := func() {
		t.Helper()
		c.Trim()
		for path, want := range kept {
			if _, err := os.Stat(path); (err == nil) != want {
				t.Errorf("%s: kept is %v, want %v", filepath.Base(path), !want, want)
			}
		}
	}
	c.Get(Key{1})
	expect()

	beyond := age(c.path(Key{4}), 2, maxSize/2)
	kept[beyond] = true // until an hour has passed
	expect()
	age(filepath.Join(c.dir, "trimmed"+suffix), 1, 0)
	kept[beyond] = false
	expect()
}
