package infer

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/lockgraph/lockgraph/analyzer"
)

// An activation is one frame's variables, as terms.
type activation struct {
	*site
	*Source
	terms  *terms
	caller *activation // the nearest outer frame that was found in the source

	params []*term // as they were on entry
	vars   map[*types.Var]*term
	locals map[int]*term // by the analyzer's index
}

// newActivation binds the frame's parameters to the caller's arguments, if direct says that it made this very call.
func newActivation(s *Source, ts *terms, at *site, caller *activation, direct bool) *activation {
	a := &activation{site: at, Source: s, terms: ts, caller: caller, vars: map[*types.Var]*term{}, locals: map[int]*term{}}
	if at.rangeBody {
		return a
	}
	params := at.fn.params()
	var operands []*term
	if direct && caller.call != nil {
		operands = caller.operands(caller.call, at.fn.sig)
	}
	for i, p := range params {
		t := ts.root(nil)
		if i < len(operands) && operands[i] != nil {
			t = operands[i]
		}
		t.refine(p.Type())
		a.params = append(a.params, t)
	}
	return a
}

// operands returns the terms that a call passes to a function of that signature, receiver first. Some may be nil.
func (a *activation) operands(call *ast.CallExpr, sig *types.Signature) []*term {
	var operands []*term
	if sig.Recv() != nil && !a.isMethodExpression(call) {
		recv := a.receiver(call)
		// A method that is promoted behind an interface gets a part of the object as its receiver.
		if recv != nil && recv.typ != nil && !types.IsInterface(recv.typ) && typeName(recv.typ) != typeName(sig.Recv().Type()) {
			recv = nil
		}
		operands = append(operands, recv)
	}
	for i, arg := range call.Args {
		if sig.Variadic() && i >= sig.Params().Len()-1 {
			break
		}
		operands = append(operands, a.eval(arg))
	}
	return operands
}

func (a *activation) isMethodExpression(call *ast.CallExpr) bool {
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	selection := a.fn.info().Selections[sel]
	return selection != nil && selection.Kind() == types.MethodExpr
}

// receiver returns the object whose method is called, or nil.
func (a *activation) receiver(call *ast.CallExpr) *term {
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	selection := a.fn.info().Selections[sel]
	if selection == nil || selection.Kind() != types.MethodVal {
		return nil
	}
	path := selection.Index()
	return a.selectFields(a.eval(sel.X), selection.Recv(), path[:len(path)-1])
}

func (a *activation) selectFields(t *term, typ types.Type, path []int) *term {
	for _, i := range path {
		fields := fieldsOf(pointee(typ))
		if i >= len(fields) {
			return a.terms.root(nil)
		}
		t.refine(typ)
		t, typ = a.terms.field(t, fields[i].Name()), fields[i].Type()
	}
	return t
}

// eval returns the object that an expression is or points to.
func (a *activation) eval(e ast.Expr) *term {
	info := a.fn.info()
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := info.Uses[e].(*types.Var); ok {
			return a.variable(v)
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[e]; selection == nil {
			return a.eval(e.Sel)
		} else if selection.Kind() == types.FieldVal {
			return a.selectFields(a.eval(e.X), selection.Recv(), selection.Index())
		}
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return a.eval(e.X)
		}
	case *ast.TypeAssertExpr:
		return a.eval(e.X)
	case *ast.IndexExpr:
		return a.terms.element(a.eval(e.X))
	}
	return a.terms.root(info.TypeOf(e))
}

// variable returns what v holds now. One that is ever reassigned is a new term each time.
func (a *activation) variable(v *types.Var) *term {
	if v.Pkg() != nil && v.Parent() == v.Pkg().Scope() {
		return a.terms.global(v)
	}
	if t := a.vars[v]; t != nil {
		return t
	}
	initial, reassigned := definition(a.fn, v)
	if reassigned {
		return a.terms.root(v.Type())
	}
	a.vars[v] = a.firstValue(v, initial)
	return a.vars[v]
}

func (a *activation) firstValue(v *types.Var, initial ast.Expr) *term {
	if i := slices.Index(a.fn.params(), v); i >= 0 && !a.rangeBody {
		return a.params[i]
	}
	if owner := a.enclosing(); owner != nil && (a.rangeBody || !a.fn.contains(v.Pos())) {
		return owner.variable(v)
	}
	if initial != nil && isReference(v.Type()) {
		return a.eval(initial)
	}
	return a.terms.root(v.Type())
}

// enclosing returns the activation that made this closure, if it is on the stack:
// the one whose call in progress has the literal for an operand, or that deferred it.
func (a *activation) enclosing() *activation {
	for outer := a.caller; outer != nil; outer = outer.caller {
		switch {
		case a.rangeBody && outer.fn.node == a.fn.node:
			return outer
		case outer.fn.node == a.fn.node || !outer.fn.contains(a.fn.node.Pos()):
		case outer == a.caller, outer.call != nil && outer.call.Pos() <= a.fn.node.Pos() && a.fn.node.End() <= outer.call.End():
			return outer
		}
	}
	return nil
}

// definition returns the expression that a variable of fn, or of a function
// around it, starts with, and whether it may ever hold another object.
func definition(fn *function, v *types.Var) (initial ast.Expr, reassigned bool) {
	defines := func(e ast.Expr) bool { id, _ := e.(*ast.Ident); return fn.info().Defs[id] == v }
	uses := func(e ast.Expr) bool { id, _ := ast.Unparen(e).(*ast.Ident); return fn.info().Uses[id] == v }
	ast.Inspect(fn.top, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			reassigned = reassigned || slices.ContainsFunc(n.Lhs, uses)
			if i := slices.IndexFunc(n.Lhs, defines); i >= 0 && i < len(n.Rhs) {
				initial = n.Rhs[i]
			}
		case *ast.RangeStmt:
			reassigned = reassigned || uses(n.Key) || uses(n.Value)
		case *ast.UnaryExpr:
			reassigned = reassigned || n.Op == token.AND && uses(n.X) && isReference(v.Type())
		}
		return true
	})
	return initial, reassigned
}

// lock returns the term for a lock that the analyzer names in this function.
func (a *activation) lock(h analyzer.Hold) *term {
	if t := a.lockedAbove(h); t != nil {
		return t
	}
	t := a.root(h)
	owner, classField, _ := strings.Cut(h.Class.Name, ".")
	for _, name := range h.Fields {
		if name == "[]" {
			t = a.terms.element(t)
			continue
		}
		if name == classField {
			t.refine(a.lookupType(h.Class.Package, owner))
		}
		t = a.terms.field(t, name)
	}
	if h.Class == (analyzer.Class{}) {
		return a.terms.mutexIn(t)
	}
	return t
}

// lockedAbove returns the receiver of the Lock call above that took an element
// of a collection, or nil. The analyzer says only "some element", but the source
// may have it in a variable. A lock from an earlier round of a loop is not
// certain at a line below the call, so it is never taken for this round's.
func (a *activation) lockedAbove(h analyzer.Hold) *term {
	if !slices.Contains(h.Fields, "[]") && h.Root != (analyzer.Root{}) || !h.Certain || len(h.Taken) != 1 {
		return nil
	}
	if call := a.takingCall(h); call != nil && h.Taken[0].Position.Line < a.site.line {
		return a.receiver(call)
	}
	return nil
}

// gathered reports whether a loop took the lock in a round that is over.
func (a *activation) gathered(h analyzer.Hold) (gathered bool) {
	if len(h.Taken) == 0 {
		return false
	}
	taken := h.Taken[0].Position.Line
	a.fn.inspect(func(n ast.Node) {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			first, last := a.Source.line(n.Pos()), a.Source.line(n.End())
			thisRound := taken < a.site.line && a.site.line <= last
			gathered = gathered || first <= taken && taken <= last && !thisRound
		}
	})
	return gathered && (slices.Contains(h.Fields, "[]") || h.Root.Kind == analyzer.UnknownRoot || h.Root.Kind == analyzer.LocalRoot)
}

func (a *activation) lookupType(pkg, name string) types.Type {
	if object, ok := a.lookup(pkg, name).(*types.TypeName); ok {
		return object.Type()
	}
	return nil
}

func (a *activation) lookup(pkg, name string) types.Object {
	if p := a.packages[pkg]; p != nil {
		return p.Scope().Lookup(name)
	}
	return nil
}

func (a *activation) root(h analyzer.Hold) *term {
	switch root := h.Root; root.Kind {
	case analyzer.ParamRoot:
		if root.Index < len(a.params) {
			return a.params[root.Index]
		}
	case analyzer.CapturedRoot:
		if v := a.mentioned(root.Name); v != nil {
			return a.variable(v)
		}
	case analyzer.GlobalRoot:
		dot := strings.LastIndexByte(root.Name, '.')
		if v, ok := a.lookup(root.Name[:max(dot, 0)], root.Name[dot+1:]).(*types.Var); ok {
			return a.terms.global(v)
		}
	case analyzer.LocalRoot:
		if a.locals[root.Index] == nil {
			a.locals[root.Index] = a.local(h)
		}
		return a.locals[root.Index]
	}
	return a.terms.root(nil)
}

// mentioned returns the outer variable of that name that the function uses, or nil.
func (a *activation) mentioned(name string) *types.Var {
	for n := range ast.Preorder(a.fn.body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			if v, ok := a.fn.info().Uses[id].(*types.Var); ok && !v.IsField() && (a.rangeBody || !a.fn.contains(v.Pos())) {
				return v
			}
		}
	}
	return nil
}

// local returns the variable through which a lock with a local root was taken,
// so that passing that variable on passes the lock on. It is the one at the
// start of the receiver of the call that took it, if the fields fit.
func (a *activation) local(h analyzer.Hold) *term {
	call := a.takingCall(h)
	if call == nil {
		return a.terms.root(nil)
	}
	var below []*term
	for t := a.receiver(call); t != nil; t = t.parent {
		below = append(below, t)
	}
	slices.Reverse(below)
	for i := 1; i < len(below); i++ {
		if i > len(h.Fields) || below[i-1].fields[h.Fields[i-1]] != below[i] {
			return a.terms.root(nil)
		}
	}
	if len(below) == 0 || !hasField(below[0].typ, h.Fields) {
		return a.terms.root(nil)
	}
	return below[0]
}

func hasField(t types.Type, path []string) bool {
	return len(path) == 0 || slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return f.Name() == path[0] })
}

// takingCall returns the method call in this function through which a lock is
// taken, unless that returns something, which might be the lock's real root.
func (a *activation) takingCall(h analyzer.Hold) *ast.CallExpr {
	var found *ast.CallExpr
	if len(h.Taken) == 0 {
		return nil
	}
	a.fn.inspect(func(n ast.Node) {
		call, ok := n.(*ast.CallExpr)
		if !ok || a.Source.line(call.Lparen) != h.Taken[0].Position.Line {
			return
		}
		if f, ok := typeutil.Callee(a.fn.info(), call).(*types.Func); ok && f.Signature().Results().Len() == 0 && strings.HasSuffix(h.Taken[0].Text, f.Name()) {
			found = call
		}
	})
	return found
}
