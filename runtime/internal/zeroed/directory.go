package zeroed

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
)

// A directory is the syntax of a package and its tests, without types. It is empty
// where the source is not at hand.
type directory struct {
	fset  *token.FileSet
	files map[string]*ast.File
	// funcs has the bodies of functions and methods, by their own names.
	funcs   map[string][]*ast.BlockStmt
	structs map[string]*ast.StructType
}

type directories map[string]*directory

func (known directories) of(path string) *directory {
	if known[path] == nil {
		known[path] = readDirectory(path)
	}
	return known[path]
}

func readDirectory(path string) *directory {
	d := &directory{token.NewFileSet(), map[string]*ast.File{}, map[string][]*ast.BlockStmt{}, map[string]*ast.StructType{}}
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".go") {
			continue
		}
		if file, err := parser.ParseFile(d.fset, filepath.Join(path, e.Name()), nil, parser.SkipObjectResolution); err == nil {
			d.add(e.Name(), file)
		}
	}
	return d
}

func (d *directory) add(name string, file *ast.File) {
	d.files[name] = file
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body != nil {
				d.funcs[n.Name.Name] = append(d.funcs[n.Name.Name], n.Body)
			}
		case *ast.TypeSpec:
			if s, ok := n.Type.(*ast.StructType); ok {
				d.structs[n.Name.Name] = s
			}
		}
	}
}

func (d *directory) line(pos token.Pos) int { return d.fset.Position(pos).Line }
