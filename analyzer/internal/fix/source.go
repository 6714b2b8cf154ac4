package fix

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

const (
	modulePath = "github.com/lockgraph/lockgraph"
	lockPath   = modulePath + "/runtime/lock"
)

// A source is the syntax of one package, indexed by what it refers to.
type source struct {
	pass *analysis.Pass
	info *types.Info
	root inspector.Cursor
	uses map[*types.Var][]inspector.Cursor // the identifiers that use each variable or field

	importNames map[*ast.File]string // what each file with a run will call package lock
}

func newSource(pass *analysis.Pass) *source {
	s := &source{
		pass: pass, info: pass.TypesInfo, root: inspector.New(pass.Files).Root(),
		uses: make(map[*types.Var][]inspector.Cursor), importNames: make(map[*ast.File]string),
	}
	for c := range s.root.Preorder((*ast.Ident)(nil)) {
		if v := s.variable(c.Node().(*ast.Ident)); v != nil {
			s.uses[v] = append(s.uses[v], c)
		}
	}
	return s
}

// variable returns the variable or field that e names, or nil.
func (s *source) variable(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := s.info.Uses[e].(*types.Var); ok {
			return v.Origin()
		}
	case *ast.SelectorExpr:
		return s.variable(e.Sel)
	}
	return nil
}

// usesIn returns the uses of v between two positions.
func (s *source) usesIn(v *types.Var, from, to token.Pos) []inspector.Cursor {
	var uses []inspector.Cursor
	for _, use := range s.uses[v] {
		if pos := use.Node().Pos(); from <= pos && pos < to {
			uses = append(uses, use)
		}
	}
	return uses
}

// isMutex reports whether t is, or points to, a mutex that InOrder accepts.
func isMutex(t types.Type) bool {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	path, name := named.Obj().Pkg().Path(), named.Obj().Name()
	return (path == "sync" || path == lockPath) && (name == "Mutex" || name == "RWMutex")
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// isLocal reports whether v is a parameter or a function's own variable.
func isLocal(v *types.Var) bool { return !v.IsField() && v.Kind() != types.PackageVar }

// enclosing returns the innermost node of one of the kinds around c, or nil.
func enclosing(c inspector.Cursor, kinds ...ast.Node) ast.Node {
	for outer := range c.Enclosing(kinds...) {
		return outer.Node()
	}
	return nil
}
