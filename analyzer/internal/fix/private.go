package fix

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// private reports whether every nesting of lock is in sight: only this package
// can name it, and no pointer to it is handed out or handed in.
func (s *source) private(lock *types.Var) bool {
	if !s.ownsName(lock) || lock.Embedded() || s.namedInExcludedFile(lock) {
		return false
	}
	if isPointer(lock.Type()) && !s.startsFresh(lock) {
		return false
	}
	return !slices.ContainsFunc(s.uses[lock], func(use inspector.Cursor) bool { return !s.contained(operand(use)) })
}

// ownsName reports whether no other package can refer to v.
func (s *source) ownsName(v *types.Var) bool {
	return v.Pkg() == s.pass.Pkg && (!v.Exported() || isLocal(v) || s.pass.Pkg.Name() == "main")
}

// contained reports whether a use of a lock keeps it from other hands.
func (s *source) contained(c inspector.Cursor) bool {
	switch c.ParentEdgeKind() {
	case edge.SelectorExpr_X:
		method := c.Parent()
		called := method.ParentEdgeKind() == edge.CallExpr_Fun
		return called && (method.Node().(*ast.SelectorExpr).Sel.Name != "RLocker" || s.goesToInOrder(method.Parent()))
	case edge.KeyValueExpr_Key:
		return s.isFresh(c.Parent().Node().(*ast.KeyValueExpr).Value)
	}
	if isAddressed(c) {
		c = c.Parent()
	}
	return s.goesToInOrder(c)
}

func (s *source) goesToInOrder(c inspector.Cursor) bool {
	if c.ParentEdgeKind() != edge.CallExpr_Args {
		return false
	}
	callee := typeutil.StaticCallee(s.info, c.Parent().Node().(*ast.CallExpr))
	return callee != nil && (callee.FullName() == lockPath+".InOrder" || callee.FullName() == lockPath+".InOrderContext")
}

// isFresh reports whether e makes a new mutex, or a pointer to one.
func (s *source) isFresh(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.AND && s.isFresh(e.X)
	case *ast.CallExpr:
		return typeutil.Callee(s.info, e) == types.Universe.Lookup("new")
	}
	return false
}

// startsFresh reports whether a pointer to a mutex gets a new one wherever it
// is given a value without being used by name: in its declaration, or in a
// struct literal without keys.
func (s *source) startsFresh(lock *types.Var) bool {
	if lock.IsField() {
		return s.freshInLiterals(lock)
	}
	name, ok := s.root.FindByPos(lock.Pos(), lock.Pos()+token.Pos(len(lock.Name())))
	if !ok {
		return false
	}
	var values []ast.Expr
	switch declaration := name.Parent().Node().(type) {
	case *ast.ValueSpec:
		values = declaration.Values
	case *ast.AssignStmt:
		values = declaration.Rhs
	}
	_, i := name.ParentEdge()
	return 0 <= i && i < len(values) && s.isFresh(values[i])
}

func (s *source) freshInLiterals(field *types.Var) bool {
	for c := range s.root.Preorder((*ast.CompositeLit)(nil)) {
		literal := c.Node().(*ast.CompositeLit)
		t := s.info.TypeOf(literal)
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		fields, isStruct := t.Underlying().(*types.Struct)
		for i, value := range literal.Elts {
			_, keyed := value.(*ast.KeyValueExpr)
			if isStruct && !keyed && fields.Field(i).Origin() == field && !s.isFresh(value) {
				return false
			}
		}
	}
	return true
}

// namedInExcludedFile reports whether a file that the build tags leave out
// might use lock. Such a file has no types, so the name must do.
func (s *source) namedInExcludedFile(lock *types.Var) bool {
	return !isLocal(lock) && slices.ContainsFunc(s.pass.IgnoredFiles, func(name string) bool {
		return strings.HasSuffix(name, ".go") && s.mentions(name, lock.Name())
	})
}

func (s *source) mentions(filename, name string) bool {
	text, err := s.pass.ReadFile(filename)
	if err != nil {
		return true
	}
	file, err := parser.ParseFile(token.NewFileSet(), filename, text, parser.SkipObjectResolution)
	if err != nil || file.Name.Name != s.pass.Pkg.Name() {
		return false // it is never compiled into this package
	}
	return identifiers(file)[name]
}

// identifiers returns the set of the names in n.
func identifiers(n ast.Node) map[string]bool {
	names := make(map[string]bool)
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok {
			names[id.Name] = true
		}
	}
	return names
}
