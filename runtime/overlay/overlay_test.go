package overlay

import (
	"bytes"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// That the overlay builds and works is tested end to end, with the command.

func toolchain(t *testing.T) Config {
	t.Helper()
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return Config{GOROOT: strings.TrimSpace(string(goroot)), GoVersion: "go1.99"}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// edited returns c with one change to a file of its standard library.
func edited(t *testing.T, c Config, file, old, replacement string) Config {
	t.Helper()
	src := readFile(t, c.inGOROOT(file))
	if !bytes.Contains(src, []byte(old)) {
		t.Fatalf("%s has no %q", file, old)
	}
	path := filepath.Join(t.TempDir(), "edited.go")
	if err := os.WriteFile(path, bytes.ReplaceAll(src, []byte(old), []byte(replacement)), 0o666); err != nil {
		t.Fatal(err)
	}
	c.Replace = map[string]string{c.inGOROOT(file): path}
	return c
}

func TestPatchesKeepLineNumbers(t *testing.T) {
	c := toolchain(t)
	c.Points = true
	replace, err := Write(t.TempDir(), c)
	if err != nil {
		t.Fatal(err)
	}
	for file := range c.recipes() {
		before, after := readFile(t, c.inGOROOT(file)), readFile(t, replace[c.inGOROOT(file)])
		if bytes.Equal(before, after) || bytes.Count(before, []byte("\n")) != bytes.Count(after, []byte("\n")) {
			t.Errorf("%s is unpatched, or has a different number of lines", file)
		}
	}
}

func TestAddedFilesImportOnlyTheStandardLibrary(t *testing.T) {
	files, err := addedFiles()
	if err != nil || files[hostPath+"/graph/report.go"] == nil {
		t.Fatalf("package graph is missing: %v", err)
	}
	for name, src := range files {
		if filepath.Ext(name) != ".go" {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range file.Imports {
			if first, _, _ := strings.Cut(spec.Path.Value, "/"); strings.Contains(first, ".") {
				t.Errorf("%s imports %s", name, spec.Path.Value)
			}
		}
	}
}

func TestPatchFollowsSyntaxNotText(t *testing.T) {
	c := edited(t, toolchain(t), "sync/mutex.go", "func (m *Mutex) Unlock() {\n\tm.mu.Unlock()\n}", "func (self *Mutex) Unlock(\r\n) { self.mu.Unlock() }")
	replace, err := Write(t.TempDir(), c)
	if err != nil {
		t.Fatal(err)
	}
	if src := readFile(t, replace[c.inGOROOT("sync/mutex.go")]); !bytes.Contains(src, []byte("releases(lockgraphUnsafe.Pointer(self)")) {
		t.Errorf("Unlock does not call its hook:\n%s", src)
	}
}

func TestUnrecognisedSourceIsRefused(t *testing.T) {
	base := toolchain(t)
	for _, c := range []struct{ file, old, replacement, want string }{
		{"sync/mutex.go", "mu isync.Mutex", "state int32", "no field mu isync.Mutex"},
		{"sync/mutex.go", "type Mutex struct", "type Mutex ?", "does not parse"},
		{"sync/mutex.go", "\tm.mu.Lock()", "\tif m.mu.TryLock() { return }; m.mu.Lock()", "(*Mutex).Lock returns early"},
		{"sync/mutex.go", "type Locker", "func (m *Mutex) LockFor(int) {}; type Locker", "(*Mutex).LockFor is new"},
		{"sync/rwmutex.go", "type RWMutex struct", "type Other struct", "no struct RWMutex"},
		{"sync/rwmutex.go", ") TryRLock(", ") tryRLock(", "no (*RWMutex).TryRLock"},
		{"syscall/syscall.go", "func Exit(code int)", "func Exit(int) {}", "Exit is no longer"},
		{"os/proc.go", "runtime_beforeExit", "leave", "does not call runtime_beforeExit"},
		{"testing/testing.go", "anyFailed", "bad", "no anyFailed"},
	} {
		_, err := Write(t.TempDir(), edited(t, base, c.file, c.old, c.replacement))
		if err == nil || !strings.Contains(err.Error(), "go1.99 has a "+c.file) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v; want the version, %s and %q", err, c.file, c.want)
		}
	}
}

// The go command's index of packages trusts a file's date, unless that is recent.
func TestDatesAreOldAndFollowContent(t *testing.T) {
	dateOfConfig := func(graphDir string) time.Time {
		c := toolchain(t)
		c.GraphDir = graphDir
		replace, err := Write(t.TempDir(), c)
		if err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(replace[c.inGOROOT(hostPath+"/config.go")])
		if err != nil {
			t.Fatal(err)
		}
		return info.ModTime()
	}
	first, again, other := dateOfConfig("a"), dateOfConfig("a"), dateOfConfig("b")
	if !first.Equal(again) || first.Equal(other) || time.Since(first) < time.Hour {
		t.Errorf("a file is dated %v, then %v, and with other content %v", first, again, other)
	}
}
