package fix

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// keepsMeaning reports whether one call of InOrder would do what r does, but
// for the order. That call evaluates every lock once, before it takes any.
func (s *source) keepsMeaning(r *run) bool {
	if ast.IsGenerated(r.file) { // cgo's translations too: an edit there would be lost
		return false
	}
	function := enclosing(r.block, (*ast.FuncDecl)(nil), (*ast.FuncLit)(nil))
	held := span{r.taking.end, function.End()}
	if len(r.releases) > 0 {
		held.end = r.releases[len(r.releases)-1].end
		if hasGoto(function) { // it may not jump over the new variable
			return false
		}
	}
	return !slices.ContainsFunc(r.takes, func(take operation) bool {
		return !s.steady(take.expr, held) || s.handledApart(r, take.lock, held)
	})
}

func hasGoto(function ast.Node) bool {
	for n := range ast.Preorder(function) {
		if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok == token.GOTO {
			return true
		}
	}
	return false
}

// handledApart reports whether anything but r's releases touches lock while
// r holds it.
func (s *source) handledApart(r *run, lock *types.Var, held span) bool {
	return slices.ContainsFunc(s.usesIn(lock, held.pos, held.end), func(use inspector.Cursor) bool {
		return !slices.ContainsFunc(r.releases, func(release span) bool { return release.contains(use.Node().Pos()) })
	})
}

// steady reports whether e has no effect, and means the same lock before the
// run as while it is held. In a.mu.Lock(); a.peer.mu.Lock(), a.mu may be what
// guards a.peer, so a field that is ever assigned does not qualify.
func (s *source) steady(e ast.Expr, held span) bool {
	switch e := e.(type) {
	case *ast.BasicLit:
		return true
	case *ast.ParenExpr:
		return s.steady(e.X, held)
	case *ast.Ident:
		return s.steadyVariable(s.variable(e), held)
	case *ast.SelectorExpr:
		selection := s.info.Selections[e]
		return selection != nil && s.steady(e.X, held) && s.steadyFields(selection, held)
	case *ast.IndexExpr:
		_, isMap := s.info.TypeOf(e.X).Underlying().(*types.Map)
		return !isMap && inPlace(s.info.TypeOf(e)) && s.steady(e.X, held) && s.steady(e.Index, held)
	}
	return false
}

// steadyFields looks at each field of a selection, the implicit ones too.
func (s *source) steadyFields(selection *types.Selection, held span) bool {
	t := selection.Recv()
	for _, i := range selection.Index() {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		fields, ok := t.Underlying().(*types.Struct)
		if !ok || !s.steadyVariable(fields.Field(i).Origin(), held) {
			return false
		}
		t = fields.Field(i).Type()
	}
	return true
}

// steadyVariable is steady for one name; v is nil for a constant.
func (s *source) steadyVariable(v *types.Var, held span) bool {
	switch {
	case v == nil:
		return true
	case inPlace(v.Type()):
		return !slices.ContainsFunc(s.uses[v], assigns)
	case isLocal(v):
		return !slices.ContainsFunc(s.usesIn(v, held.pos, held.end), mayWrite)
	}
	return s.ownsName(v) && !slices.ContainsFunc(s.uses[v], mayWrite)
}

// inPlace reports whether selecting within a t computes an address and reads
// no memory.
func inPlace(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return true
	}
	return false
}

func mayWrite(use inspector.Cursor) bool { return assigns(use) || isAddressed(operand(use)) }

func assigns(use inspector.Cursor) bool {
	switch operand(use).ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	}
	return false
}

func isAddressed(c inspector.Cursor) bool {
	unary, ok := c.Parent().Node().(*ast.UnaryExpr)
	return ok && unary.Op == token.AND
}

// operand widens an identifier to the expression that it names: mu to (s.mu).
func operand(use inspector.Cursor) inspector.Cursor {
	if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
		use = use.Parent()
	}
	for use.ParentEdgeKind() == edge.ParenExpr_X {
		use = use.Parent()
	}
	return use
}
