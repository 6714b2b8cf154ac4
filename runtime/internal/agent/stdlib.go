package agent

import (
	"os"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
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

func (s stdlib) has(file string) bool {
	file, ok := strings.CutPrefix(file, s.root)
	first, _, _ := strings.Cut(file, "/")
	return ok && slices.Contains(s.dirs, first) && !strings.HasSuffix(file, "_test.go")
}
