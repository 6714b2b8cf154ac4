package wholefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockgraph/lockgraph/cmd/internal/wholefile"
)

func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOneFailureChangesNothing(t *testing.T) {
	path := oldFile(t)
	dir := filepath.Dir(path)
	for _, bad := range []string{filepath.Join(dir, "missing", "file"), t.TempDir()} {
		err := wholefile.Write(map[string][]byte{path: []byte("new"), bad: nil})
		if err == nil || !strings.Contains(err.Error(), filepath.Base(bad)) {
			t.Errorf("got %v, want an error that names %s", err, bad)
		}
		content, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); string(content) != "old" || len(entries) != 1 {
			t.Errorf("the file holds %q, and its directory %v", content, entries)
		}
	}
}

func TestKeepsModeAndLink(t *testing.T) {
	path := oldFile(t)
	before, _ := os.Stat(path)
	if err := os.Symlink(path, path+".link"); err != nil {
		t.Skip("no symbolic links:", err)
	}
	if err := wholefile.Write(map[string][]byte{path + ".link": []byte("new")}); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	if after, _ := os.Stat(path); string(content) != "new" || after.Mode() != before.Mode() {
		t.Errorf("the file holds %q with mode %v", content, after.Mode())
	}
}
