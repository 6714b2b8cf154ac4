package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/baseline"
	"github.com/lockgraph/lockgraph/cmd/internal/cache"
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

// baselineVariable names the baseline under go vet. A flag could not: go vet
// keys its cache on the flags and on the answer to -V=full, which it asks
// without them, and so would not notice a change to the file.
const baselineVariable = "LOCKGRAPH_BASELINE"

// vet answers go vet.
func vet(args []string) (err error) {
	var config analyzer.Config
	if path := os.Getenv(baselineVariable); path != "" {
		config.Baseline, err = baseline.Find(path)
	}
	switch {
	case args[0] == "-V=full" && err == nil:
		return printVersion(config.Baseline)
	case args[0] == "-V=full": // the question whose errors go vet shows
		return err
	case args[0] != "-flags" && err != nil && !errors.Is(err, fs.ErrNotExist): // a package elsewhere has no entry in it
		return err
	}
	if err := reportOnImports(args); err != nil {
		return err
	}
	unitchecker.Main(analyzer.New(config)) // exits
	return nil
}

func printVersion(b baseline.Baseline) error {
	tool, err := cache.Executable()
	if err == nil {
		_, err = fmt.Printf("lockgraph version devel buildID=%x\n", sha256.Sum256(append(b.Encode(), tool[:]...)))
	}
	return err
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
