package main

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func loadModule(t *testing.T) map[string]*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps}, module+"...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading the module: %v", err)
	}
	byPath := make(map[string]*packages.Package)
	for _, p := range loaded {
		byPath[strings.TrimPrefix(p.PkgPath, module)] = p
	}
	return byPath
}

func within(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return path == tree || strings.HasPrefix(path, tree+"/") })
}

func isStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".")
}

func TestImportsRunOneWay(t *testing.T) {
	mayImport := map[string][]string{
		"cmd":      {"cmd", "analyzer", "runtime/graph", "runtime/diagram", "runtime/overlay"},
		"analyzer": {"analyzer", "runtime/graph"},
		"runtime":  {"runtime"},
	}
	for path, p := range loadModule(t) {
		top, _, _ := strings.Cut(path, "/")
		for imported := range p.Imports {
			if ours, ok := strings.CutPrefix(imported, module); ok && !within(ours, mayImport[top]...) {
				t.Errorf("%s imports %s", path, ours)
			}
		}
	}
}

func TestWhatEachPackageLinks(t *testing.T) {
	heavy := func(path string) bool {
		return within(path, "golang.org/x/tools", "net/http", "github.com/prometheus", "testing")
	}
	// The overlay builds graph and track inside GOROOT, where no module is.
	foreign := func(path string) bool { return !isStandard(path) && !strings.HasPrefix(path, module) }
	byPath := loadModule(t)
	for path, forbidden := range map[string]func(string) bool{
		"runtime/lock":           heavy,
		"runtime/limit":          heavy,
		"runtime/internal/track": foreign,
		"runtime/graph":          func(path string) bool { return !isStandard(path) },
		"runtime/lockhttp":       func(path string) bool { return within(path, "golang.org/x/tools", "github.com/prometheus") },
	} {
		root := byPath[path]
		if root == nil {
			t.Fatalf("there is no package %s", path)
		}
		for p := range packages.Postorder([]*packages.Package{root}) {
			if p != root && forbidden(p.PkgPath) {
				t.Errorf("%s links %s", path, p.PkgPath)
			}
		}
	}
}
