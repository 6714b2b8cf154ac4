package lines_test

import (
	"go/token"
	"os"
	"path/filepath"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/lines"
)

func TestAt(t *testing.T) {
	file, r := filepath.Join(t.TempDir(), "a.go"), make(lines.Reader)
	if err := os.WriteFile(file, []byte("one\r\n\ttwo"), 0o666); err != nil {
		t.Fatal(err)
	}
	for line, want := range []string{"", "one", "\ttwo", ""} {
		if got := r.At(token.Position{Filename: file, Line: line}); got != want {
			t.Errorf("line %d is %q, want %q", line, got, want)
		}
	}
	if got := r.At(token.Position{Filename: file + ".y", Line: 1}); got != "" {
		t.Errorf("a missing file has %q", got)
	}
}
