// Package buildtest builds records for the tests of the analyzer's stages.
//
// It type-checks a few small files against the standard library, whose types and
// records it makes once for each test binary:
//
//	roots := buildtest.Build(t, map[string]string{"p.go": source})
//	text := buildtest.Printed(t, roots[0], "Bank.Close")
package buildtest

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/build"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// Module is the path of the module that the files are put in.
const Module = "m"

// A pkg is a package that has been type-checked.
type pkg struct {
	build.Source
	imports []*pkg
	record  *record.Record // of a library, under the default bounds
}

// libraries holds the packages outside the module under test.
var libraries = struct {
	sync.Mutex
	fset   *token.FileSet
	byPath map[string]*pkg
}{fset: token.NewFileSet(), byPath: map[string]*pkg{}}

// library returns a package that the module of the test can import.
func library(path string) (*pkg, error) {
	libraries.Lock()
	defer libraries.Unlock()
	if p := libraries.byPath[path]; p != nil {
		return p, nil
	}
	const mode = packages.NeedName | packages.NeedCompiledGoFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule
	loaded, err := packages.Load(&packages.Config{Mode: mode, Env: append(os.Environ(), "CGO_ENABLED=0")}, path)
	if err != nil {
		return nil, err
	}
	for meta := range packages.Postorder(loaded) {
		if libraries.byPath[meta.PkgPath] == nil {
			if libraries.byPath[meta.PkgPath], err = loadLibrary(meta); err != nil {
				return nil, err
			}
		}
	}
	return libraries.byPath[loaded[0].PkgPath], nil
}

func loadLibrary(meta *packages.Package) (*pkg, error) {
	if meta.PkgPath == "unsafe" {
		return &pkg{Source: build.Source{Pkg: types.Unsafe}}, nil
	}
	files := map[string]string{}
	for _, name := range meta.CompiledGoFiles {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files[name] = string(text)
	}
	p, err := typeCheck(meta.PkgPath, files, func(path string) (*pkg, error) { return libraries.byPath[meta.Imports[path].PkgPath], nil })
	if err != nil {
		return nil, err
	}
	if p.Std = meta.Module == nil; !p.Std {
		p.Module = meta.Module.Path
	}
	p.record = p.build(bound.Default, nil)
	p.Files, p.Info = nil, nil
	return p, nil
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

func typeCheck(path string, files map[string]string, find func(string) (*pkg, error)) (*pkg, error) {
	p := &pkg{Source: build.Source{Fset: libraries.fset, Sizes: types.SizesFor("gc", runtime.GOARCH), Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Scopes: map[ast.Node]*types.Scope{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := parser.ParseFile(p.Fset, name, files[name], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		p.Files = append(p.Files, file)
	}
	config := types.Config{Sizes: p.Sizes, IgnoreFuncBodies: known.Opaque(path), Error: func(error) {}, Importer: importer(func(path string) (*types.Package, error) {
		imported, err := find(path)
		if err != nil {
			return nil, err
		}
		p.imports = append(p.imports, imported)
		return imported.Pkg, nil
	})}
	var err error
	if p.Pkg, err = config.Check(path, p.Fset, p.Files, p.Info); config.IgnoreFuncBodies {
		return p, nil // its imports seem unused
	}
	return p, err
}

func (p *pkg) build(limits bound.Limits, built map[*pkg]*record.Record) *record.Record {
	src := p.Source
	for _, imported := range p.imports {
		if r := cmp.Or(built[imported], imported.record); r != nil {
			src.Imports = append(src.Imports, r)
		}
	}
	return build.Build(src, limits)
}

// A Program is the type-checked packages of one module.
type Program struct{ pkgs []*pkg } // each after its imports

// Load type-checks the files, which are named from the root of a module. Test
// files must be of the package that they test. A folder with a go.mod, whatever
// that says, is a module of its own.
func Load(tb testing.TB, module string, files map[string]string) Program {
	tb.Helper()
	dirs := map[string]map[string]string{}
	for name, text := range files {
		dir := path.Join(module, path.Dir(name))
		if dirs[dir] == nil {
			dirs[dir] = map[string]string{}
		}
		if path.Ext(name) == ".go" {
			dirs[dir][name] = text
		}
	}
	var prog Program
	var find func(string) (*pkg, error)
	find = func(path string) (*pkg, error) {
		if dirs[path] == nil {
			return library(path)
		}
		if i := slices.IndexFunc(prog.pkgs, func(p *pkg) bool { return p.Pkg.Path() == path }); i >= 0 {
			return prog.pkgs[i], nil
		}
		p, err := typeCheck(path, dirs[path], find)
		if err == nil {
			p.Module, prog.pkgs = module, append(prog.pkgs, p)
			if _, apart := files[strings.TrimPrefix(path, module+"/")+"/go.mod"]; apart {
				p.Module = path
			}
		}
		return p, err
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if _, err := find(dir); err != nil {
			tb.Fatal(err)
		}
	}
	return prog
}

// Records returns the record of each package, after those of its imports.
func (prog Program) Records(limits bound.Limits) (records []*record.Record) {
	built := map[*pkg]*record.Record{}
	for _, p := range prog.pkgs {
		built[p] = p.build(limits, built)
		records = append(records, built[p])
	}
	return records
}

// Build is like Records, and fails unless each passes the sanity check.
func (prog Program) Build(tb testing.TB, limits bound.Limits) []*record.Record {
	tb.Helper()
	records := prog.Records(limits)
	for _, r := range records {
		if err := r.Sanity(); err != nil || r.Failure != "" {
			tb.Fatal(r.Failure, err)
		}
	}
	return records
}

// Build returns the records of some files of [Module], under the default bounds.
func Build(tb testing.TB, files map[string]string) []*record.Record {
	tb.Helper()
	return Load(tb, Module, files).Build(tb, bound.Default)
}

// Source returns the record of a package with one file, which imports sync.
func Source(tb testing.TB, declarations string) *record.Record {
	tb.Helper()
	return Build(tb, map[string]string{"p.go": "package p\nimport \"sync\"\nvar _ sync.Mutex\n" + declarations})[0]
}

// Printed returns what r prints of the named function, or of all.
func Printed(tb testing.TB, r *record.Record, name string) string {
	tb.Helper()
	var b strings.Builder
	if err := r.Print(&b, name); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

// Fixtures type-checks the packages of testdata/fixtures that are in the named folders.
func Fixtures(tb testing.TB, folders ...string) Program {
	tb.Helper()
	_, here, _, _ := runtime.Caller(0)
	root, files := os.DirFS(filepath.Join(filepath.Dir(here), "../../../testdata/fixtures")), map[string]string{}
	for _, folder := range folders {
		err := fs.WalkDir(root, folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" {
				return err
			}
			text, err := fs.ReadFile(root, name)
			files[name] = string(text)
			return err
		})
		if err != nil {
			tb.Fatal(err)
		}
	}
	return Load(tb, "fixtures", files)
}

// Archive returns the files of a txtar archive.
func Archive(tb testing.TB, name string) map[string]string {
	tb.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// Faults returns the findings of a program other than those of rules, the
// possible ones too.
func Faults(roots ...*record.Record) []check.Finding {
	rules := check.Config{Disabled: map[directive.Check]bool{directive.Unordered: true, directive.Callout: true}}
	return check.Join(roots, build.Join(roots, bound.Default), rules).Findings
}

// Places spells each finding as "file:line check", with a question mark if it is possible.
func Places(findings []check.Finding) (places []string) {
	for _, f := range findings {
		place := fmt.Sprintf("%s:%d %s", f.Position.Filename, f.Position.Line, f.Check)
		if f.Certainty == check.Possible {
			place += "?"
		}
		places = append(places, place)
	}
	return places
}

// Wants fails unless text has each of the lines in want, and none of those that
// are written with a leading "!". A line may be a part of one.
func Wants(tb testing.TB, text string, want ...string) {
	tb.Helper()
	for _, line := range want {
		if part, unwanted := strings.CutPrefix(line, "!"); strings.Contains(text, part) == unwanted {
			tb.Errorf("want %q in\n%s", line, text)
		}
	}
}
