package values

import (
	goconstant "go/constant"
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
		if c := f.describeTest(branch.Cond, b == b.Idom().Succs[0]); c != (summary.Condition{}) {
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

// describeTest tells a test of a flag, or of a field or count against a constant,
// that has had the given answer.
func (f *Func) describeTest(v ssa.Value, answer bool) (c summary.Condition) {
	switch v := v.(type) {
	case *ssa.BinOp:
		if with, ok := v.Y.(*ssa.Const); ok {
			c = f.describeTest(v.X, answer)
			if c.Value = (ident.Path{}); !c.Field.IsZero() && (v.Op == token.EQL && answer || v.Op == token.NEQ && !answer) {
				c.Value = constant(with)
			} else if with.Value != nil && with.Value.Kind() == goconstant.Int && goconstant.Sign(with.Value) != 0 {
				c.Other = !c.Field.IsZero() && (v.Op == token.EQL || v.Op == token.NEQ)
			}
		}
		return c
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return f.describeTest(v.X, !answer)
		}
		if field, ok := v.X.(*ssa.FieldAddr); ok {
			c.Field, c.Count = f.scalarField(field), slices.ContainsFunc(v.Block().Instrs, func(i ssa.Instruction) bool { return decrements(i, field) })
		}
	case *ssa.Call:
		if c.Count = countsDown(&v.Call, true); len(v.Call.Args) == 1 {
			c.Field = f.flagBehind(&v.Call, "Load", "IsSet")
		}
	}
	if !c.Field.IsZero() {
		c.Value = map[bool]ident.Path{true: ident.True, false: summary.False}[answer]
	}
	return c
}

// flagBehind returns the field, such as an atomic.Bool, of which one of the named
// methods is called.
func (f *Func) flagBehind(call *ssa.CallCommon, methods ...string) ident.Class {
	if callee := call.StaticCallee(); callee != nil && callee.Signature.Recv() != nil && slices.Contains(methods, callee.Name()) && len(call.Args) > 0 {
		if addr, ok := call.Args[0].(*ssa.FieldAddr); ok {
			step, _ := f.pkg.step(addr.X.Type(), addr.Field)
			return step.Field().Class()
		}
	}
	return ident.Class{}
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

// A setting is one that an instruction makes.
type setting struct {
	summary.Setting
	block *ssa.BasicBlock
}

// setsAfter returns the flags and numbers that f sets once it has called Lock at instr.
func (f *Func) setsAfter(instr ssa.Instruction) (sets []summary.Setting) {
	call, ok := instr.(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil || call.Call.StaticCallee().Name() != "Lock" {
		return nil
	}
	if f.settings == nil {
		f.settings = f.findSettings()
	}
	for _, s := range f.settings {
		if instr.Block().Dominates(s.block) && !slices.Contains(sets, s.Setting) {
			sets = append(sets, s.Setting)
		}
	}
	return sets
}

func (f *Func) findSettings() []setting {
	found := []setting{}
	for _, b := range f.SSA.Blocks {
		for _, instr := range b.Instrs {
			if s := f.settingOf(instr); !s.Field.IsZero() && s.Value.Kind() == ident.Const {
				found = append(found, setting{s, b})
			}
		}
	}
	return found
}

func (f *Func) settingOf(instr ssa.Instruction) summary.Setting {
	switch instr := instr.(type) {
	case *ssa.Store:
		if field, ok := instr.Addr.(*ssa.FieldAddr); ok && isConst(instr.Val) {
			return summary.Setting{Field: f.scalarField(field), Value: f.PathOf(instr.Val)}
		}
	case *ssa.Call:
		s := summary.Setting{Field: f.flagBehind(&instr.Call, "Store", "Set"), Value: ident.True}
		if !s.Field.IsZero() && len(instr.Call.Args) > 1 {
			s.Value = f.Subject(instr.Call.Args[1])
		}
		return s
	}
	return summary.Setting{}
}

func isBasic(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return basic
}

// doomed reports whether every path from b ends in a panic, in a function that can
// also return.
func (f *Func) doomed(b *ssa.BasicBlock) bool {
	if f.doom == nil {
		f.doom = make([]bool, len(f.SSA.Blocks))
		for _, b := range slices.Backward(f.SSA.DomPreorder()) {
			end, panics := b.Instrs[len(b.Instrs)-1].(*ssa.Panic)
			f.doom[b.Index] = panics && end.Pos().IsValid() || len(b.Succs) > 0 && !slices.ContainsFunc(b.Succs, func(next *ssa.BasicBlock) bool { return !f.doom[next.Index] })
		}
	}
	return f.doom[b.Index] && !f.doom[0]
}
