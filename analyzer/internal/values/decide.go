package values

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// conditionsOf returns the tests of fields and counts that decide whether b runs.
func (f *Func) conditionsOf(b *ssa.BasicBlock) *summary.Condition {
	if b.Idom() == nil {
		return nil
	}
	when, seen := f.conditions[b]
	if seen {
		return when
	}
	when = f.conditionsOf(b.Idom())
	if branch, ok := b.Idom().Instrs[len(b.Idom().Instrs)-1].(*ssa.If); ok && len(b.Preds) == 1 {
		if c := f.describeTest(branch.Cond); c != (summary.Condition{}) {
			c.Nested, c.Outer, c.Count = !b.Dominates(f.mainLine()), when, c.Count || when != nil && when.Count
			when = &c
		}
	}
	if f.conditions == nil {
		f.conditions = map[*ssa.BasicBlock]*summary.Condition{}
	}
	f.conditions[b] = when
	return when
}

// describeTest tells a test of a flag, or of a field or count against a constant.
func (f *Func) describeTest(v ssa.Value) summary.Condition {
	switch v := v.(type) {
	case *ssa.BinOp:
		if isConst(v.Y) {
			return f.describeTest(v.X)
		}
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return f.describeTest(v.X)
		}
		if field, ok := v.X.(*ssa.FieldAddr); ok {
			return summary.Condition{Field: f.scalarField(field), Count: slices.ContainsFunc(v.Block().Instrs, func(i ssa.Instruction) bool { return decrements(i, field) })}
		}
	case *ssa.Call:
		return summary.Condition{Count: countsDown(&v.Call, true)}
	}
	return summary.Condition{}
}

// scalarField returns the class of a field that holds a flag or a number, or zero.
func (f *Func) scalarField(addr *ssa.FieldAddr) ident.Class {
	t, _ := ident.Deref(addr.Type())
	if step, ok := f.pkg.step(addr.X.Type(), addr.Field); ok && isBasic(t) {
		return step.Field().Class()
	}
	return ident.Class{}
}

func decrements(instr ssa.Instruction, field *ssa.FieldAddr) bool {
	store, ok := instr.(*ssa.Store)
	if !ok {
		return false
	}
	addr, isField := store.Addr.(*ssa.FieldAddr)
	less, isSum := store.Val.(*ssa.BinOp)
	return isField && isSum && less.Op == token.SUB && addr.Field == field.Field && addr.X == field.X
}

// countsDown reports whether the call subtracts from an atomic count, itself or,
// if wrapped is set, in the function called.
func countsDown(call *ssa.CallCommon, wrapped bool) bool {
	callee := call.StaticCallee()
	if callee == nil {
		return false
	}
	if id := IDOf(callee); id.Type.Pkg == "sync/atomic" && strings.HasPrefix(id.Name, "Add") {
		delta, constant := call.Args[len(call.Args)-1].(*ssa.Const)
		return constant && delta.Int64() < 0
	}
	return wrapped && len(callee.Blocks) > 0 && slices.ContainsFunc(callee.Blocks[0].Instrs, func(instr ssa.Instruction) bool {
		inner, ok := instr.(*ssa.Call)
		return ok && countsDown(&inner.Call, false)
	})
}

// setsAfter returns the flags and numbers that f sets once it has called Lock at instr.
func (f *Func) setsAfter(instr ssa.Instruction) (fields []ident.Class) {
	call, ok := instr.(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil || call.Call.StaticCallee().Name() != "Lock" {
		return nil
	}
	for _, store := range f.scalarStores() {
		if field := f.scalarField(store.Addr.(*ssa.FieldAddr)); instr.Block().Dominates(store.Block()) && !field.IsZero() && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// scalarStores returns the stores of constants into fields.
func (f *Func) scalarStores() []*ssa.Store {
	if f.constStores == nil {
		f.constStores = []*ssa.Store{}
		for _, b := range f.SSA.Blocks {
			for _, instr := range b.Instrs {
				if store, ok := instr.(*ssa.Store); ok && isConst(store.Val) {
					if _, field := store.Addr.(*ssa.FieldAddr); field {
						f.constStores = append(f.constStores, store)
					}
				}
			}
		}
	}
	return f.constStores
}

func isBasic(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return basic
}
