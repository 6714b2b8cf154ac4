package outlining

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// addBranches comes after the ops, to which it refers.
func (b *builder) addBranches() {
	var others []*ssa.If
	tested := map[subject]int{}
	for _, block := range b.fn.Blocks {
		switch last := block.Instrs[len(block.Instrs)-1].(type) {
		case *ssa.Panic:
			b.Branches = append(b.Branches, outline.Branch{Kind: outline.Panics, Block: block.Index})
		case *ssa.If:
			if branch, ok := b.branch(last); ok {
				branch.Block = block.Index
				b.Branches = append(b.Branches, branch)
			} else {
				others = append(others, last)
				tested[subjectOf(last.Cond)]++
			}
		}
	}
	for _, test := range others {
		b.addTest(test, tested[subjectOf(test.Cond)] > 1)
	}
}

// addTest notes a branch on data, unless there is nothing to say of it.
func (b *builder) addTest(test *ssa.If, repeated bool) {
	branch := outline.Branch{Block: test.Block().Index, Tests: b.origin(test.Cond)}
	if comparison, ok := test.Cond.(*ssa.BinOp); ok {
		branch.Tests = b.origin(comparison.X)
		if c, ok := comparison.Y.(*ssa.Const); ok && values.IsError(c.Type()) {
			branch.Kind, branch.Side = outline.Failed, sideOf(comparison, token.NEQ)
		}
	}
	if repeated || isLocalFlag(test.Cond) {
		branch.Kind = outline.Correlated
	}
	if branch.Kind != outline.Plain || branch.Tests < 0 && b.Ops[-1-branch.Tests].Kind == outline.Recv {
		b.Branches = append(b.Branches, branch)
	}
}

// sideOf returns the successor that an equality test takes if its operands compare as op says.
func sideOf(comparison *ssa.BinOp, op token.Token) int {
	if comparison.Op == op {
		return 0
	}
	return 1
}

func (b *builder) branch(test *ssa.If) (outline.Branch, bool) {
	switch cond := test.Cond.(type) {
	case *ssa.Extract:
		if op, ok := b.receiveOf(cond); ok {
			return outline.Branch{Kind: outline.Closed, Side: 1, Op: op}, true
		}
	case *ssa.BinOp:
		c, _ := cond.Y.(*ssa.Const)
		if index, ok := cond.X.(*ssa.Extract); ok && c != nil && index.Index == 0 {
			if choice, ok := index.Tuple.(*ssa.Select); ok {
				return outline.Branch{Kind: outline.Chosen, Op: b.cases[choice] + int(c.Int64())}, true
			}
		}
		if c != nil && c.IsNil() && (awaited(c.Type()) || tracked(ident.TypeOf(c.Type()))) {
			return outline.Branch{Kind: outline.IsNil, Side: sideOf(cond, token.EQL), Node: b.node(cond.X)}, true
		}
	}
	body := test.Block().Succs[0].Comment
	loops := strings.HasSuffix(test.Block().Comment, ".loop") || body == "for.body" || body == "rangeint.body"
	return outline.Branch{Kind: outline.Exhausted, Side: 1}, loops
}

// receiveOf returns the index of the receive whose second result is ok.
func (b *builder) receiveOf(ok *ssa.Extract) (op int, found bool) {
	switch tuple := ok.Tuple.(type) {
	case *ssa.UnOp:
		return b.made[tuple] - 1, ok.Index == 1 && tuple.Op == token.ARROW
	case *ssa.Select:
		for block := ok.Block(); ok.Index == 1 && block.Idom() != nil; block = block.Idom() {
			if test, isTest := block.Idom().Instrs[len(block.Idom().Instrs)-1].(*ssa.If); isTest {
				if branch, known := b.branch(test); known && branch.Kind == outline.Chosen {
					return branch.Op, true
				}
			}
		}
	}
	return 0, false
}

// A subject is equal for two tests that are likely to come out alike.
type subject struct {
	value    ssa.Value
	field    *types.Var
	constant string // with which it is compared
}

func subjectOf(cond ssa.Value) (s subject) {
	if comparison, ok := cond.(*ssa.BinOp); ok {
		if c, ok := comparison.Y.(*ssa.Const); ok && values.IsError(c.Type()) {
			return subject{value: comparison.X} // a variable for errors is set anew before each test
		} else if ok {
			if cond = comparison.X; c.Value != nil {
				s.constant = c.Value.ExactString()
			}
		}
	}
	if call, ok := cond.(*ssa.Call); ok && call.Call.Value.Name() == "len" && len(call.Call.Args) == 1 {
		cond = call.Call.Args[0]
	}
	if load, ok := cond.(*ssa.UnOp); ok && load.Op == token.MUL {
		if cond = load.X; fieldAt(cond) != nil {
			s.field = fieldAt(cond)
			return s
		}
	}
	s.value = cond
	return s
}

func isLocalFlag(cond ssa.Value) bool {
	if load, ok := cond.(*ssa.UnOp); ok && load.Op == token.MUL {
		cond = load.X
	}
	switch cond.(type) {
	case *ssa.Phi, *ssa.Alloc, *ssa.FreeVar, *ssa.Parameter:
		return true
	}
	return false
}

// structAt returns the struct of which address is a field, or nil.
func structAt(address ssa.Value) *types.Struct {
	field, ok := address.(*ssa.FieldAddr)
	if !ok {
		return nil
	}
	t, _ := ident.Deref(field.X.Type())
	s, _ := t.Underlying().(*types.Struct)
	return s
}

func fieldAt(address ssa.Value) *types.Var {
	if s := structAt(address); s != nil {
		return s.Field(address.(*ssa.FieldAddr).Field)
	}
	return nil
}

// addAccess notes a load, a store or an atomic operation, if its field lies beside a Cond.
func (b *builder) addAccess(instr ssa.Instruction) {
	var address, written ssa.Value
	switch instr := instr.(type) {
	case *ssa.Store:
		address, written = instr.Addr, instr.Val
	case *ssa.UnOp:
		address = instr.X
	case *ssa.Call:
		callee, args := instr.Call.StaticCallee(), instr.Call.Args
		if callee == nil || len(args) == 0 || !b.besideCond(args[0]) || values.IDOf(callee).Type.Pkg != "sync/atomic" {
			return
		}
		if address = args[0]; len(args) > 1 {
			written = args[len(args)-1]
		}
	}
	if !b.besideCond(address) {
		return
	}
	field := address.(*ssa.FieldAddr)
	if _, isNew := field.X.(*ssa.Alloc); isNew || awaited(field.Type()) {
		return
	}
	a := outline.Access{Block: b.block, Next: len(b.Ops), Line: b.line(instr.Pos()), Write: written != nil}
	a.Field, _ = ident.FieldOf(field.X.Type(), field.Field)
	if c, ok := written.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.Bool {
		a.Flag, a.Value = true, constant.BoolVal(c.Value)
	} else if test, ok := instr.Block().Instrs[len(instr.Block().Instrs)-1].(*ssa.If); ok && !a.Write && test.Cond == instr.(ssa.Value) {
		a.Flag = true
	}
	b.Accesses = append(b.Accesses, a)
}

func (p *Package) besideCond(address ssa.Value) bool {
	s := structAt(address)
	if s == nil {
		return false
	}
	has, seen := p.monitors[s]
	if !seen {
		has = slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool {
			return ident.TypeOf(f.Type()) == ident.TypeID{Pkg: "sync", Name: "Cond"}
		})
		p.monitors[s] = has
	}
	return has
}
