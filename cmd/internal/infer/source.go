package infer

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Source is the analyzed program that a dump is read against.
type Source struct {
	fset     *token.FileSet
	sizes    types.Sizes
	byName   map[string][]*file // by base name
	packages map[string]*types.Package
	findings []analyzer.Finding
	display  func(path string) string

	functions map[token.Pos]*function // declared ones, by the position of the name; filled on demand
}

// A file is one source file.
type file struct {
	path   string // as the analyzer spells it
	syntax *ast.File
	pkg    *load.Package
	calls  []analyzer.Call // by position; nil until it is needed
}

// NewSource indexes a program.
// The paths in stacks go through display. With a nil program, only what the
// dump shows by itself is inferred.
func NewSource(program *load.Program, display func(path string) string) *Source {
	s := &Source{
		byName: map[string][]*file{}, packages: map[string]*types.Package{},
		display: display, functions: map[token.Pos]*function{},
	}
	if program == nil {
		return s
	}
	s.fset = program.Fset
	// A package with tests is there twice. The root is the one that has all the files.
	for _, root := range []bool{true, false} {
		for _, pkg := range program.Packages {
			if pkg.Root == root && s.packages[pkg.PkgPath] == nil {
				s.addPackage(pkg)
			}
		}
	}
	return s
}

func (s *Source) addPackage(pkg *load.Package) {
	s.packages[pkg.PkgPath], s.sizes = pkg.Types, pkg.TypesSizes
	s.findings = append(s.findings, analyzer.Findings(pkg.Record)...)
	for _, syntax := range pkg.Syntax {
		f := &file{path: s.fset.Position(syntax.Package).Filename, syntax: syntax, pkg: pkg}
		s.byName[filepath.Base(f.path)] = append(s.byName[filepath.Base(f.path)], f)
	}
}

func (s *Source) line(pos token.Pos) int {
	return s.fset.Position(pos).Line
}

// findFile returns the local file that a frame of another machine's binary was built from.
//
// The import path in the function's name is the best guide, because it is the
// same under any directory, -trimpath and the module cache. It fails for package
// main, for a renamed module, and for a closure that was inlined into another
// package; there the directories at the end of the path decide.
func (s *Source) findFile(f dump.Frame) *file {
	remote := pathElements(f.File)
	var best *file
	bestScore, tied := 0, false
	for _, candidate := range s.byName[remote[len(remote)-1]] {
		switch score := candidate.resemblance(f, remote); {
		case score > bestScore:
			best, bestScore, tied = candidate, score, false
		case score == bestScore && score > 0:
			tied = true
		}
	}
	if tied {
		return nil
	}
	return best
}

// resemblance is zero if the frame cannot be in the file.
func (f *file) resemblance(frame dump.Frame, remote []string) int {
	const samePackage = 1000 // outweighs any number of directories
	shared := max(sharedSuffix(remote, pathElements(f.path)), sharedSuffix(remote, pathElements(f.pkg.PkgPath+"/"+filepath.Base(f.path))))
	pkg := frame.Package()
	switch {
	case pkg == f.pkg.PkgPath, pkg == "main" && f.pkg.Name == "main":
		if parseSymbol(frame).closure && shared == 1 {
			return 1
		}
		return samePackage + shared
	case shared > 1 && (parseSymbol(frame).closure || f.pkg.Root && path.Base(pkg) == path.Base(f.pkg.PkgPath)):
		return shared
	case f.pkg.Root && strings.HasPrefix(pkg, "command-line-arguments"):
		return shared
	}
	return 0
}

// pathElements splits a path of any system, and drops module versions from it.
func pathElements(name string) []string {
	elements := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	for i := range len(elements) - 1 {
		elements[i], _, _ = strings.Cut(elements[i], "@v")
	}
	return elements
}

func sharedSuffix(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// analyzedCalls returns the analyzer's calls in the file, by position.
func (f *file) analyzedCalls() []analyzer.Call {
	if f.calls == nil {
		f.calls = []analyzer.Call{}
		for _, c := range analyzer.Calls(f.pkg.Record) {
			if c.Position.Filename == f.path {
				f.calls = append(f.calls, c)
			}
		}
		slices.SortStableFunc(f.calls, func(a, b analyzer.Call) int { return a.Position.Line - b.Position.Line })
	}
	return f.calls
}

func (s *Source) frameAt(at token.Position, function string) graph.Frame {
	return graph.Frame{Func: function, File: s.display(at.Filename), Line: at.Line}
}

func (s *Source) finding(f analyzer.Finding) Finding {
	return Finding{Check: f.Check, At: s.frameAt(f.Position, f.Func), Message: f.Message}
}

func (s *Source) leaks(name string) []Finding {
	var leaks []Finding
	for _, f := range s.findings {
		if f.Check == analyzer.Leak && slices.ContainsFunc(f.Locks, func(c analyzer.Class) bool { return c.String() == name }) {
			leaks = append(leaks, s.finding(f))
		}
	}
	return leaks
}
