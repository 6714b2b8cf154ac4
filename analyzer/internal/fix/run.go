package fix

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// A run is two or more locks that one function takes back to back and
// releases together, either by defer right where it takes them, or by
// consecutive calls on each way out.
type run struct {
	block    inspector.Cursor // holds the statements
	file     *ast.File
	takes    []operation
	taking   span   // the statements that take, deferred releases included
	releases []span // none if they are deferred
	release  string // a fresh name for InOrder's result, if there are releases
}

// A span is some consecutive statements.
type span struct{ pos, end token.Pos }

func spanOf(stmts []ast.Stmt) span { return span{stmts[0].Pos(), stmts[len(stmts)-1].End()} }

func (s span) contains(pos token.Pos) bool { return s.pos <= pos && pos < s.end }

func byPosition(a, b *run) int { return cmp.Compare(a.taking.pos, b.taking.pos) }

// index returns which of the run's locks is taken at pos, or -1.
func (r *run) index(pos token.Pos) int {
	return slices.IndexFunc(r.takes, func(op operation) bool { return op.at.contains(pos) })
}

// classes returns the number of classes that the run takes.
func (r *run) classes() int {
	locks := make(map[*types.Var]bool)
	for _, take := range r.takes {
		locks[take.lock] = true
	}
	return len(locks)
}

// An operation is a statement that only locks or unlocks.
type operation struct {
	at       span
	expr     ast.Expr // the lock
	lock     *types.Var
	takes    bool
	read     bool
	deferred bool
}

func (s *source) operation(stmt ast.Stmt) (operation, bool) {
	op := operation{at: span{stmt.Pos(), stmt.End()}}
	var call *ast.CallExpr
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		call, _ = stmt.X.(*ast.CallExpr)
	case *ast.DeferStmt:
		call, op.deferred = stmt.Call, true
	}
	if call == nil {
		return op, false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return op, false
	}
	name := method.Sel.Name
	op.expr, op.lock = ast.Unparen(method.X), s.variable(method.X)
	op.takes, op.read = name == "Lock" || name == "RLock", name == "RLock" || name == "RUnlock"
	releases := name == "Unlock" || name == "RUnlock"
	return op, op.lock != nil && isMutex(op.lock.Type()) && (releases || op.takes && !op.deferred)
}

// undoes reports whether op releases what take took.
func (s *source) undoes(op, take operation) bool {
	return !op.takes && op.read == take.read && types.ExprString(op.expr) == types.ExprString(take.expr) &&
		slices.Equal(s.variablesIn(op.expr), s.variablesIn(take.expr))
}

func (s *source) variablesIn(e ast.Expr) []*types.Var {
	var variables []*types.Var
	for n := range ast.Preorder(e) {
		if id, ok := n.(*ast.Ident); ok && s.variable(id) != nil {
			variables = append(variables, s.variable(id))
		}
	}
	return variables
}

// runs returns the package's runs that can be rewritten without a change in
// meaning, and chooses the names that the rewrites will need.
func (s *source) runs() []*run {
	var runs []*run
	for block := range s.root.Preorder((*ast.BlockStmt)(nil), (*ast.CaseClause)(nil), (*ast.CommClause)(nil)) {
		stmts := statements(block.Node())
		for len(stmts) > 0 {
			r, n := s.runAt(block, stmts)
			if r != nil && s.keepsMeaning(r) {
				runs = append(runs, r)
			}
			stmts = stmts[max(n, 1):]
		}
	}
	s.chooseNames(runs)
	return runs
}

func statements(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// runAt returns the run that stmts open with, or nil, and how many statements
// it read.
func (s *source) runAt(block inspector.Cursor, stmts []ast.Stmt) (*run, int) {
	takes, deferred := s.opening(stmts)
	n := len(takes) + len(deferred)
	if len(takes) < 2 {
		return nil, n
	}
	r := &run{block: block, file: enclosing(block, (*ast.File)(nil)).(*ast.File), takes: takes, taking: spanOf(stmts[:n])}
	switch {
	case s.undoAll(deferred, takes):
		return r, n
	case len(deferred) == 0 && s.findReleases(r, stmts[n:]):
		return r, n
	}
	return nil, n
}

// opening splits the leading statements that take a lock or defer its release.
func (s *source) opening(stmts []ast.Stmt) (takes, deferred []operation) {
	for _, stmt := range stmts {
		switch op, ok := s.operation(stmt); {
		case ok && op.takes:
			takes = append(takes, op)
		case ok && op.deferred && len(takes) > 0:
			deferred = append(deferred, op)
		default:
			return takes, deferred
		}
	}
	return takes, deferred
}

// undoAll reports whether ops release each of takes once, and nothing else.
func (s *source) undoAll(ops, takes []operation) bool {
	held := slices.Clone(takes)
	for _, op := range ops {
		i := slices.IndexFunc(held, func(take operation) bool { return s.undoes(op, take) })
		if i < 0 {
			return false
		}
		held = slices.Delete(held, i, i+1)
	}
	return len(held) == 0
}

// releasesAt reports whether stmts open by releasing all of r.
func (s *source) releasesAt(r *run, stmts []ast.Stmt) bool {
	var ops []operation
	for _, stmt := range stmts[:min(len(stmts), len(r.takes))] {
		if op, ok := s.operation(stmt); ok && !op.deferred {
			ops = append(ops, op)
		}
	}
	return s.undoAll(ops, r.takes)
}

// findReleases records where rest releases r: in nested blocks, which leave
// early, and at last in rest itself. It reports whether it found that last one.
func (s *source) findReleases(r *run, rest []ast.Stmt) bool {
	for i, stmt := range rest {
		if s.releasesAt(r, rest[i:]) {
			r.releases = append(r.releases, spanOf(rest[i:i+len(r.takes)]))
			return true
		}
		ast.Inspect(stmt, func(n ast.Node) bool {
			_, isClosure := n.(*ast.FuncLit)
			stmts := statements(n)
			if len(stmts) > 0 {
				s.findReleases(r, stmts)
			}
			return !isClosure && len(stmts) == 0
		})
	}
	return false
}
