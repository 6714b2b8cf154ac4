package analyzer

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/ctrlflow"
	"golang.org/x/tools/go/ssa"
)

// buildSSA returns the package in SSA form with its declared functions and its
// initializer. A driver keeps the result of the buildssa pass for every package
// until it exits, while this is garbage as soon as the package is checked.
func buildSSA(pass *analysis.Pass) (*ssa.Package, []*ssa.Function) {
	program := ssa.NewProgram(pass.Fset, 0)
	if cfgs, ok := pass.ResultOf[ctrlflow.Analyzer].(*ctrlflow.CFGs); ok {
		program.SetNoReturn(cfgs.NoReturn)
	}
	for _, imported := range pass.Pkg.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	pkg := program.CreatePackage(pass.Pkg, pass.Files, pass.TypesInfo, false)
	pkg.Build()
	return pkg, append(declared(pass, program), pkg.Func("init"))
}

func declared(pass *analysis.Pass, program *ssa.Program) (funcs []*ssa.Function) {
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn, ok := pass.TypesInfo.Defs[decl.Name].(*types.Func); ok && program.FuncValue(fn) != nil {
					funcs = append(funcs, program.FuncValue(fn))
				}
			}
		}
	}
	return funcs
}
