package main

import (
	"encoding/json"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"
)

// calledByVet reports whether args are go vet's: one of its two questions
// about the tool, or some flags and the file that describes a package.
func calledByVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	first, last := args[0], args[len(args)-1]
	if first == "-V=full" || first == "-flags" {
		return true
	}
	return strings.HasSuffix(last, ".cfg") && (len(args) == 1 || strings.HasPrefix(first, "-"))
}

// reportOnImports makes a run of go vet under Go 1.26 report on a package of
// the user's that is vetted only as an import. That release caches the silent
// run as the package's result, so a later "go vet ./..." would show nothing.
func reportOnImports(args []string) error {
	path := args[len(args)-1]
	rewrites := slices.Contains(args, "-fix") && !slices.Contains(args, "-diff") // cached apart, and not for imports
	if !strings.HasSuffix(path, ".cfg") || rewrites || version.Compare(version.Lang(os.Getenv("GOVERSION")), "go1.27") >= 0 {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var unit unitchecker.Config
	if err := json.Unmarshal(content, &unit); err != nil || !unit.VetxOnly || !vettedAsItIs(&unit) {
		return err
	}
	unit.VetxOnly = false
	if content, err = json.Marshal(unit); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// vettedAsItIs reports whether unit is what go vet checks when the user names
// that package of a main module. One with tests of its own is checked together
// with them, which is another unit, and would be reported twice.
func vettedAsItIs(unit *unitchecker.Config) bool {
	variant := strings.HasSuffix(os.Getenv("TOOLEXEC_IMPORTPATH"), ".test]") // built anew for another package's tests
	if variant || unit.ModulePath == "" || unit.ModuleVersion != "" || unit.Standard[unit.ImportPath] {
		return false
	}
	entries, _ := os.ReadDir(unit.Dir) // the go command has just read it
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		path := filepath.Join(unit.Dir, e.Name())
		return !slices.Contains(unit.IgnoredFiles, path) && isInternalTest(path)
	})
}

func isInternalTest(path string) bool {
	if name := filepath.Base(path); !strings.HasSuffix(name, "_test.go") || strings.ContainsAny(name[:1], "._") {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly)
	return err == nil && !strings.HasSuffix(file.Name.Name, "_test")
}
