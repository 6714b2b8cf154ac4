package wholefile

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enter changes to a new directory that has the files a and b, and returns the
// directory for temporary files.
func enter(t *testing.T) (temp string) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a", []byte("old a"), 0o600))
	must(t, os.WriteFile("b", []byte("old b"), 0o600))
	temp = t.TempDir()
	t.Setenv("TMPDIR", temp)
	return temp
}

func expect(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	got := map[string]string{}
	for _, e := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, e.Name()))
		got[e.Name()] = string(content)
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func TestOneFailureChangesNothing(t *testing.T) {
	temp := enter(t)
	must(t, os.Mkdir("folder", 0o777))
	for _, bad := range []string{filepath.Join("missing", "file"), "folder"} {
		err := Write(t.Context(), map[string][]byte{"a": []byte("new and longer"), "b": nil, "c": []byte("new"), bad: nil})
		if err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("got %v, want an error that names %s", err, bad)
		}
		expect(t, ".", map[string]string{"a": "old a", "b": "old b", "folder": ""})
		expect(t, temp, nil)
	}
}

func TestInterruptChangesNothing(t *testing.T) {
	temp := enter(t)
	err := write(map[string][]byte{"a": []byte("new"), "b": []byte("new")}, func() error {
		expect(t, ".", map[string]string{"a": "new", "b": "old b"}) // and no draft
		backups, _ := filepath.Glob(filepath.Join(temp, "*"))
		expect(t, backups[0], map[string]string{"0-a": "old a"})
		return context.Canceled
	})
	if err == nil || err.Error() != "interrupted; nothing was changed" {
		t.Errorf("got %v", err)
	}
	expect(t, ".", map[string]string{"a": "old a", "b": "old b"})
	expect(t, temp, nil)
}

// Being the same file, it has the same owner.
func TestFileStaysTheSameFile(t *testing.T) {
	enter(t)
	before, err := os.Stat("a")
	must(t, err)
	must(t, os.Link("a", "hard"))
	must(t, Write(t.Context(), map[string][]byte{"a": []byte("new")}))
	expect(t, ".", map[string]string{"a": "new", "hard": "new", "b": "old b"})
	if after, _ := os.Stat("a"); !os.SameFile(before, after) || after.Mode() != before.Mode() {
		t.Errorf("it is another file, with mode %v", after.Mode())
	}
}

func TestSymbolicLinksAreFollowed(t *testing.T) {
	enter(t)
	if err := os.Symlink("a", "link"); err != nil {
		t.Skip("no symbolic links:", err)
	}
	must(t, os.Symlink("target", "dangling"))
	contents := map[string][]byte{"link": []byte("new"), "dangling": []byte("made")}
	if write(contents, func() error { return context.Canceled }) == nil {
		t.Error("the interrupt was lost")
	}
	expect(t, ".", map[string]string{"a": "old a", "link": "old a", "dangling": "", "b": "old b"})
	must(t, Write(t.Context(), contents))
	expect(t, ".", map[string]string{"a": "new", "link": "new", "dangling": "made", "target": "made", "b": "old b"})
}
