package order

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/load"
	"github.com/lockgraph/lockgraph/cmd/internal/wholefile"
)

// write adds each order to the comment of a declaration. Every other byte stays.
func write(ctx context.Context, env *cli.Env, program *load.Program, orders []analyzer.Order) error {
	packages := map[string][]*file{}
	for _, o := range orders {
		if packages[o.Package] == nil {
			var err error
			if packages[o.Package], err = parse(program, o.Package); err != nil {
				return err
			}
		}
		f, decl := place(packages[o.Package], o)
		if decl == nil {
			return fmt.Errorf("%s: found no place for %s < %s, so nothing was changed; declare it by hand", o.Nesting, o.Names[0], o.Names[1])
		}
		f.added[decl] = append(f.added[decl], o)
	}
	contents := map[string][]byte{}
	for _, f := range slices.Concat(slices.Collect(maps.Values(packages))...) {
		if len(f.added) > 0 {
			contents[f.Name()] = f.rewritten()
		}
	}
	if err := wholefile.Write(ctx, contents); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		fmt.Fprintln(env.Stderr, "lockgraph: wrote", env.Rel(path))
	}
	return nil
}

// A file is one that a person wrote, and the orders to add to it.
type file struct {
	*token.File
	syntax  *ast.File
	content []byte
	added   map[ast.Decl][]analyzer.Order
}

func parse(program *load.Program, path string) (files []*file, err error) {
	pkg := program.Packages[slices.IndexFunc(program.Packages, func(p *load.Package) bool { return p.Root && p.PkgPath == path })]
	if !pkg.IsUsers() {
		return nil, fmt.Errorf("%s is not in the main module, so nothing was changed", path)
	}
	fset := token.NewFileSet()
	for _, name := range pkg.GoFiles {
		f := &file{added: map[ast.Decl][]analyzer.Order{}}
		if f.content, err = os.ReadFile(name); err != nil {
			return nil, err
		}
		if f.syntax, err = parser.ParseFile(fset, name, f.content, parser.ParseComments|parser.SkipObjectResolution); err != nil {
			return nil, err
		}
		if f.File = fset.File(f.syntax.Package); !ast.IsGenerated(f.syntax) {
			files = append(files, f)
		}
	}
	return files, nil
}

// place picks the declaration of the outer lock, else of the inner, else the one
// that nests them. It is the last at once if other builds leave that one out,
// since they may lack one of the locks too.
func place(files []*file, o analyzer.Order) (*file, ast.Decl) {
	var home *file
	var around ast.Decl
	for _, f := range files {
		if decl := f.declAt(o.Nesting); decl != nil {
			home, around = f, decl
		}
	}
	for _, class := range []analyzer.Class{o.Outer, o.Inner} {
		for _, f := range files {
			fits := f == home || f.isTest() == o.Test && !f.constrained() && (home == nil || !home.constrained())
			if decl := f.declOf(class.Name); decl != nil && class.Package == o.Package && fits {
				return f, decl
			}
		}
	}
	return home, around
}

func (f *file) isTest() bool { return strings.HasSuffix(f.Name(), "_test.go") }

// constrained reports whether some builds leave the file out.
func (f *file) constrained() bool {
	nowhere := build.Context{GOOS: "none", GOARCH: "none", Compiler: "gc"}
	if matches, err := nowhere.MatchFile(filepath.Split(f.Name())); !matches || err != nil {
		return true
	}
	return slices.ContainsFunc(strings.Split(string(f.content[:f.Offset(f.syntax.Package)]), "\n"), constraint.IsGoBuild)
}

func (f *file) declAt(p token.Position) ast.Decl {
	for _, decl := range f.syntax.Decls {
		start, end := f.Position(decl.Pos()), f.Position(decl.End())
		if start.Filename == p.Filename && start.Line <= p.Line && p.Line <= end.Line {
			return decl
		}
	}
	return nil
}

// declOf returns the declaration of the type, variable or function that a class's name starts with.
func (f *file) declOf(class string) ast.Decl {
	first, _, _ := strings.Cut(class, ".")
	for _, decl := range f.syntax.Decls {
		if slices.ContainsFunc(declared(decl), func(id *ast.Ident) bool { return id.Name == first }) {
			return decl
		}
	}
	return nil
}

func declared(decl ast.Decl) (names []*ast.Ident) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			names = append(names, decl.Name)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name)
			case *ast.ValueSpec:
				names = append(names, spec.Names...)
			}
		}
	}
	return names
}

func (f *file) rewritten() []byte {
	newline, content := "\n", f.content
	if bytes.Contains(content, []byte("\r\n")) {
		newline = "\r\n"
	}
	for _, decl := range slices.SortedFunc(maps.Keys(f.added), func(a, b ast.Decl) int { return cmp.Compare(b.Pos(), a.Pos()) }) {
		lines := append(f.lead(decl), chains(f.added[decl])...)
		content = slices.Insert(content, f.Offset(decl.Pos()), []byte(strings.Join(lines, newline)+newline)...)
	}
	return content
}

// lead returns the line that gofmt wants between what precedes decl and a directive, if any.
func (f *file) lead(decl ast.Decl) []string {
	var doc *ast.CommentGroup
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		doc = decl.Doc
	case *ast.GenDecl:
		doc = decl.Doc
	}
	if doc == nil {
		if before := strings.TrimSuffix(string(f.content[:f.Offset(decl.Pos())]), "\r\n"); !strings.HasSuffix(before, "\n\n") && !strings.HasSuffix(before, "\r\n") {
			return []string{""}
		}
		return nil
	}
	last := doc.List[len(doc.List)-1]
	if _, isDirective := ast.ParseDirective(last.Pos(), last.Text); isDirective || !strings.HasPrefix(last.Text, "//") {
		return nil
	}
	return []string{"//"}
}
