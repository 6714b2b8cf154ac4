package build

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// buildSSA returns the package in SSA form with its declared functions and its
// initializer.
func buildSSA(src Source) (*ssa.Package, []*ssa.Function) {
	prog := ssa.NewProgram(src.Fset, 0)
	for _, imported := range src.Pkg.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	pkg := prog.CreatePackage(src.Pkg, src.Files, src.Info, false)
	pkg.Build()
	return pkg, append(declared(src, prog), pkg.Func("init"))
}

func declared(src Source, prog *ssa.Program) (funcs []*ssa.Function) {
	for _, file := range src.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn, ok := src.Info.Defs[decl.Name].(*types.Func); ok && prog.FuncValue(fn) != nil {
					funcs = append(funcs, prog.FuncValue(fn))
				}
			}
		}
	}
	return funcs
}
