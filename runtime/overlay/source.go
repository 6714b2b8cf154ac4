package overlay

import (
	"embed"
	"io/fs"
	"path"
	"strings"
	_ "unsafe" // for go:linkname

	_ "github.com/lockgraph/lockgraph/runtime/diagram" // for diagramSource
	_ "github.com/lockgraph/lockgraph/runtime/graph"   // for graphSource
	"github.com/lockgraph/lockgraph/runtime/internal"
)

// Our packages under runtimePath are copied to hostPath in the standard library.
const (
	runtimePath = "github.com/lockgraph/lockgraph/runtime"
	hostPath    = "debug/lockgraph"
)

// relocate fits a file to its place there. The tag that compiles tracking out of
// package lock must not switch off the overlay's own tracker.
var relocate = strings.NewReplacer(runtimePath, hostPath, "//go:build !lockgraph_off", "", "//go:build lockgraph_off", "//go:build ignore")

// goroot holds the files that compile only as part of the standard library.
//
//go:embed all:_goroot
var goroot embed.FS

// graphSource is reached by its symbol so that package graph need not export it.
//
//go:linkname graphSource github.com/lockgraph/lockgraph/runtime/graph.source
var graphSource embed.FS

//go:linkname diagramSource github.com/lockgraph/lockgraph/runtime/diagram.source
var diagramSource embed.FS

// addedFiles returns the files that are added to GOROOT/src, by their path there.
func addedFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, tree := range []struct {
		fs       fs.FS
		from, to string
	}{
		{goroot, "_goroot", "."},
		{graphSource, ".", hostPath + "/graph"},
		{diagramSource, ".", hostPath + "/diagram"},
		{internal.Source, ".", hostPath + "/internal"},
	} {
		err := fs.WalkDir(tree.fs, tree.from, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !isCopied(name) {
				return err
			}
			src, err := fs.ReadFile(tree.fs, name)
			files[path.Join(tree.to, strings.TrimPrefix(name, tree.from+"/"))] = []byte(relocate.Replace(string(src)))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// isCopied leaves out tests, the embedding itself, and the file by which a
// program's own tracker says that it is not the overlay's.
func isCopied(name string) bool {
	return (strings.HasSuffix(name, ".go") || strings.HasPrefix(name, "page/assets/") && path.Ext(name) != "") && !strings.HasSuffix(name, "_test.go") &&
		name != "source.go" && name != "attach/guest.go"
}
