package agent

import (
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A stdlib tells the standard library's frames from the rest.
type stdlib struct {
	// root is what a stack puts before the import path: GOROOT/src/, or nothing under -trimpath.
	root string
	// dirs lists the first elements of its import paths.
	dirs []string
}

func stdlibRoot() string {
	pc := reflect.ValueOf(os.Exit).Pointer()
	file, _ := runtime.FuncForPC(pc).FileLine(pc)
	dir, _ := path.Split(file)
	return strings.TrimSuffix(dir, "os/")
}

func (s stdlib) has(f graph.Frame) bool {
	file, ok := strings.CutPrefix(f.File, s.root)
	first, _, _ := strings.Cut(file, "/")
	return ok && slices.Contains(s.dirs, first) && !strings.HasSuffix(file, "_test.go")
}

// owns reports whether r predicts a deadlock among the library's own locks, to
// which no other code has contributed. The library guards such orders with state
// that the tracker cannot see: a count of forks in syscall, the sole use of a
// connection in database/sql. Nor could a user repair one. If it does hang, that
// is still reported.
func (s stdlib) owns(r graph.Report) bool {
	return len(r.Edges) > 0 && !slices.ContainsFunc(r.Edges, func(e graph.Edge) bool { return !s.ownsEdge(e) })
}

// ownsEdge reports whether the library took both locks, and did not come to the
// second through a callback, as a logger does through its writer.
func (s stdlib) ownsEdge(e graph.Edge) bool {
	held := e.FromStack.Site()
	if !s.has(held) || !s.has(e.ToStack.Site()) {
		return false
	}
	foreign := slices.IndexFunc(e.ToStack, func(f graph.Frame) bool { return !s.has(f) })
	return foreign < 0 || !slices.ContainsFunc(e.ToStack[foreign:], func(f graph.Frame) bool {
		return s.has(f) && path.Dir(f.File) == path.Dir(held.File)
	})
}
