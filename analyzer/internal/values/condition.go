package values

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Condition returns what it means for the bool v to be true.
func (f *Func) Condition(v ssa.Value) summary.Cond {
	switch v := v.(type) {
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return f.Condition(v.X).Not()
		}
	case *ssa.BinOp:
		x, y := f.Subject(v.X), f.Subject(v.Y)
		switch v.Op {
		case token.EQL, token.NEQ:
			return summary.Equal(x, y, v.Op == token.EQL)
		case token.LSS, token.GEQ:
			return summary.Cond{Test: summary.Test{X: x, Y: y, Less: true}, Is: v.Op == token.LSS}
		case token.GTR, token.LEQ:
			return summary.Cond{Test: summary.Test{X: y, Y: x, Less: true}, Is: v.Op == token.GTR}
		}
	}
	subject := f.Subject(v)
	if test := f.Definition(subject.Root()); test != nil && test != v && subject.Depth() == 0 && isTest(test) {
		return f.Condition(test) // kept in a variable that a closure shares
	}
	return summary.Equal(subject, ident.True, true)
}

// Refine adds g to facts, or reports that they rule it out. It sees through an
// argument that is itself a test, as in f(!locked), or plainly not nil.
func (f *Func) Refine(facts, g summary.Guard) (summary.Guard, bool) {
	for _, c := range g {
		if v := f.Definition(c.X.Root()); v != nil && c.X.Depth() == 0 && !c.Less {
			switch {
			case c.Y == ident.Nil && NotNil(v) && c.Is:
				return nil, false
			case c.Y == ident.True && isTest(v) && c.Is:
				c = f.Condition(v)
			case c.Y == ident.True && isTest(v):
				c = f.Condition(v).Not()
			}
		}
		holds, known := facts.Decide(c)
		if known && !holds {
			return nil, false
		} else if !known {
			facts = facts.And(c)
		}
	}
	return facts, true
}

func isTest(v ssa.Value) bool {
	if not, ok := v.(*ssa.UnOp); ok {
		return not.Op == token.NOT
	}
	_, ok := v.(*ssa.BinOp)
	return ok
}

// NotNil reports whether v cannot be nil. An error that is kept in a global,
// or made by package errors or fmt, is taken not to be.
func NotNil(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.MakeInterface, *ssa.MakeClosure, *ssa.MakeChan, *ssa.MakeMap, *ssa.Function, *ssa.FieldAddr:
		return true
	case *ssa.Alloc:
		t, _ := ident.Deref(v.Type())
		_, object := t.Underlying().(*types.Struct)
		return object
	case *ssa.UnOp:
		_, global := v.X.(*ssa.Global)
		return global && IsError(v.Type())
	case *ssa.Call:
		if callee := v.Call.StaticCallee(); callee != nil {
			id := IDOf(callee)
			return id.Type.Pkg == "errors" && id.Name == "New" || id.Type.Pkg == "fmt" && id.Name == "Errorf"
		}
	}
	return false
}

// IsBool reports whether t is a boolean type.
func IsBool(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}

// Nilable reports whether a value of type t can be nil.
func Nilable(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Interface, *types.Signature, *types.Map, *types.Slice, *types.Chan:
		return true
	}
	return false
}

// Subject returns the path under which conditions on v are remembered. A field
// or getter that is tested as soon as it is read has its own path, so that two
// reads agree; any other value stands for itself.
func (f *Func) Subject(v ssa.Value) ident.Path {
	switch v := v.(type) {
	case *ssa.Const, *ssa.Parameter:
		return f.Value(v).Path
	case *ssa.UnOp:
		if v.Op != token.MUL {
			break
		}
		if path := f.Value(v).Path; path.Exact() && (usedAtOnce(v) || path.Depth() == 0 && path.Kind() == ident.Param) {
			return path
		}
	case *ssa.Call:
		if name, of := getter(&v.Call); of != nil && usedAtOnce(v) && f.Value(of).Path.Exact() {
			return f.Value(of).Path.Then(ident.FieldStep(ident.Getter, ident.Field{Name: name}))
		}
	}
	return f.Local(v)
}

func usedAtOnce(v ssa.Value) bool {
	uses := *v.Referrers()
	return len(uses) == 1 && uses[0].Block() == v.(ssa.Instruction).Block()
}

func getter(call *ssa.CallCommon) (name string, of ssa.Value) {
	switch {
	case call.IsInvoke() && len(call.Args) == 0:
		return call.Method.Name(), call.Value
	case len(call.Args) == 1 && (call.StaticCallee() != nil || isBuiltin(call, "len")):
		return call.Value.Name(), call.Args[0]
	}
	return "", nil
}
