package infer

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lockgraph/lockgraph/cmd/internal/load"
)

// aliases sorts the variables and fields that hold channels, WaitGroups and
// Conds into sets that may hold the same ones, by uniting the two sides of every
// assignment, as in Steensgaard's analysis. A collection stands for its elements.
// Only the user's packages that have frames in the dump are read.
type aliases struct {
	source *Source
	sets   map[token.Position]*aliasSet // by declaration, which a package shares with its test twin
	// started holds, by a function's position, the Done that WaitGroup.Go calls when it returns.
	started map[token.Position][]act
}

type aliasSet struct {
	parent   *aliasSet
	untraced bool // something flows into it that cannot be followed
}

func (s *aliasSet) find() *aliasSet {
	for s.parent != nil {
		if s.parent.parent != nil {
			s.parent = s.parent.parent
		}
		s = s.parent
	}
	return s
}

func (s *aliasSet) unite(t *aliasSet) {
	if s, t = s.find(), t.find(); s != t {
		t.parent, s.untraced = s, s.untraced || t.untraced
	}
}

func newAliases(r *Reading) *aliases {
	a := &aliases{source: r.source, sets: map[token.Position]*aliasSet{}, started: map[token.Position][]act{}}
	read := map[*load.Package]bool{}
	for _, at := range r.sites {
		if at.fn == nil || read[at.file.pkg] || isStandard(at.file) {
			continue
		}
		read[at.file.pkg] = true
		for _, syntax := range at.file.pkg.Syntax {
			a.readFile(&file{syntax: syntax, pkg: at.file.pkg})
		}
	}
	return a
}

func (a *aliases) readFile(f *file) {
	info := f.pkg.TypesInfo
	ast.PreorderStack(f.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			a.assign(info, n.Lhs, n.Rhs)
		case *ast.ValueSpec:
			for i, value := range n.Values {
				a.assign(info, []ast.Expr{n.Names[i]}, []ast.Expr{value})
			}
		case *ast.RangeStmt:
			a.assign(info, []ast.Expr{n.Key}, []ast.Expr{n.X})
			a.assign(info, []ast.Expr{n.Value}, []ast.Expr{n.X})
		case *ast.CompositeLit:
			a.construct(info, n)
		case *ast.CallExpr:
			a.pass(f, n)
		case *ast.ReturnStmt:
			a.flowAll(info, innermostSignature(f, stack).Results(), n.Results)
		}
		return true
	})
}

func innermostSignature(f *file, stack []ast.Node) *types.Signature {
	for i := len(stack) - 1; ; i-- {
		switch stack[i].(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return newFunction(f, stack[i], nil).sig
		}
	}
}

func (a *aliases) assign(info *types.Info, left, right []ast.Expr) {
	for i, l := range left {
		if l == nil || !holdsSignal(info.TypeOf(l)) {
			continue
		}
		if i < len(right) {
			a.setOf(info, l).unite(a.setOf(info, right[i]))
		} else {
			a.setOf(info, l).untraced = true
		}
	}
}

func (a *aliases) construct(info *types.Info, literal *ast.CompositeLit) {
	fields := fieldsOf(pointee(info.TypeOf(literal)))
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && fields != nil {
			a.assign(info, []ast.Expr{pair.Key}, []ast.Expr{pair.Value})
		} else if i < len(fields) {
			a.flow(info, fields[i], element)
		}
	}
}

func (a *aliases) pass(f *file, call *ast.CallExpr) {
	info := f.pkg.TypesInfo
	if literal, ok := ast.Unparen(call.Fun).(*ast.FuncLit); ok {
		a.flowAll(info, newFunction(f, literal, nil).sig.Params(), call.Args)
	}
	callee, ok := typeutil.Callee(info, call).(*types.Func)
	if !ok {
		return
	}
	a.flowAll(info, callee.Signature().Params(), call.Args)
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && callee.FullName() == "(*sync.WaitGroup).Go" {
		if task := a.functionOf(f, call.Args[0]); task != nil {
			at := a.source.fset.Position(task.node.Pos())
			a.started[at] = append(a.started[at], act{opGroup, sel.X, &function{file: f}, call.Lparen})
		}
	}
}

func (a *aliases) functionOf(f *file, e ast.Expr) *function {
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return newFunction(f, e, nil)
	case *ast.SelectorExpr:
		return a.functionOf(f, e.Sel)
	case *ast.Ident:
		if object, ok := f.pkg.TypesInfo.Uses[e].(*types.Func); ok {
			return a.source.declaration(object)
		}
	}
	return nil
}

func (a *aliases) flowAll(info *types.Info, to *types.Tuple, from []ast.Expr) {
	for i := range min(to.Len(), len(from)) {
		a.flow(info, to.At(i), from[i])
	}
}

func (a *aliases) flow(info *types.Info, to *types.Var, from ast.Expr) {
	if holdsSignal(to.Type()) {
		a.variable(to).unite(a.setOf(info, from))
	}
}

func (a *aliases) variable(v *types.Var) *aliasSet {
	at := a.source.fset.Position(v.Pos())
	if a.sets[at] == nil {
		a.sets[at] = new(aliasSet)
	}
	return a.sets[at].find()
}

// setOf returns the set of what an expression yields.
func (a *aliases) setOf(info *types.Info, e ast.Expr) *aliasSet {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := info.ObjectOf(e).(*types.Var); ok {
			return a.variable(v)
		}
		return new(aliasSet) // nil
	case *ast.SelectorExpr:
		return a.setOf(info, e.Sel)
	case *ast.IndexExpr:
		return a.setOf(info, e.X)
	case *ast.SliceExpr:
		return a.setOf(info, e.X)
	case *ast.UnaryExpr:
		return a.setOf(info, e.X)
	case *ast.CallExpr:
		return a.result(info, e)
	case *ast.CompositeLit:
		return &aliasSet{untraced: len(e.Elts) > 0}
	}
	return &aliasSet{untraced: true}
}

func (a *aliases) result(info *types.Info, call *ast.CallExpr) *aliasSet {
	if builtin, ok := typeutil.Callee(info, call).(*types.Builtin); ok {
		set := new(aliasSet)
		if builtin.Name() == "append" {
			for _, arg := range call.Args {
				set.unite(a.setOf(info, arg))
			}
		}
		return set
	}
	callee := typeutil.StaticCallee(info, call)
	switch {
	case callee == nil || callee.Signature().Results().Len() == 0:
		return &aliasSet{untraced: true}
	case callee.FullName() == "sync.NewCond":
		return new(aliasSet)
	}
	return a.variable(callee.Signature().Results().At(0))
}

// holdsSignal reports whether t is, points to or collects channels, WaitGroups or Conds.
func holdsSignal(t types.Type) bool {
	for range 4 { // a bound, since a type can be its own element
		if t == nil {
			return false
		}
		if _, ok := t.Underlying().(*types.Chan); ok || typeName(t) == "WaitGroup" || typeName(t) == "Cond" {
			return true
		}
		if m, ok := t.Underlying().(*types.Map); ok && isChannel(m.Key()) {
			return true
		}
		collection, ok := t.Underlying().(interface{ Elem() types.Type })
		if !ok {
			return false
		}
		t = collection.Elem()
	}
	return false
}
