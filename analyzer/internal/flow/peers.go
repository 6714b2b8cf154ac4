package flow

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// Peers reports whether h and the lock at path, which the site takes, are two
// of one class that a caller picks freely, so that another can pick them the
// other way round.
func (s *Site) Peers(h summary.Hold, path ident.Path) bool {
	w := s.Func.pkg.Program
	if class := w.Class(path); class.IsZero() || class != w.Class(h.Path) || h.Many {
		return false
	}
	a, b, ok := choices(h.Path, path)
	return ok && !w.Assuming(assume.Compared, s.compared(a, b)) && !w.Assuming(assume.Related, s.Func.links(a, b) || s.Func.links(b, a))
}

// choices returns the two parameters by which paths of one shape differ.
func choices(p, q ident.Path) (a, b ident.Path, ok bool) {
	if p.Depth() != q.Depth() {
		return a, b, false
	}
	for ; p.Depth() > 0; p, q = p.Parent(), q.Parent() {
		if !p.Last().SameSelection(q.Last()) {
			return a, b, false
		}
		if x, y := p.Last().Key, q.Last().Key; x != y && p.Parent() == q.Parent() {
			return x, y, x.Kind() == ident.Param && y.Kind() == ident.Param
		}
	}
	return p, q, p != q && p.Kind() == ident.Param && q.Kind() == ident.Param
}

// compared reports whether the function asks, before the site, which of a and b
// comes first.
func (s *Site) compared(a, b ident.Path) bool {
	for _, block := range s.Func.graph.order {
		for _, instr := range block.Instrs {
			if operands := ordering(instr); len(operands) >= 2 && instr != s.Instr && always(instr, s.Instr) &&
				s.Func.derives(operands, a) && s.Func.derives(operands, b) {
				return true
			}
		}
	}
	return false
}

// ordering returns the operands of a comparison, or of a call that may be one.
func ordering(instr ssa.Instruction) []ssa.Value {
	switch instr := instr.(type) {
	case *ssa.BinOp:
		if instr.Op == token.LSS || instr.Op == token.GTR || instr.Op == token.LEQ || instr.Op == token.GEQ {
			return []ssa.Value{instr.X, instr.Y}
		}
	case *ssa.Call:
		if basic, ok := instr.Type().Underlying().(*types.Basic); ok && basic.Info()&(types.IsBoolean|types.IsInteger) != 0 && mayOrder(&instr.Call) {
			return instr.Call.Args
		}
	}
	return nil
}

// mayOrder reports whether the callee can tell more than whether its arguments are equal.
func mayOrder(call *ssa.CallCommon) bool {
	callee := call.StaticCallee()
	if callee == nil || len(callee.Blocks) == 0 {
		return !strings.Contains(calleeName(call), "Equal")
	}
	for _, block := range callee.Blocks {
		for _, instr := range block.Instrs {
			test, isTest := instr.(*ssa.BinOp)
			if _, calls := instr.(*ssa.Call); calls || isTest && test.Op != token.EQL && test.Op != token.NEQ {
				return true
			}
		}
	}
	return false
}

// derives reports whether one of the values is computed from the one at path.
func (f *Func) derives(from []ssa.Value, path ident.Path) bool {
	seen := map[ssa.Value]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if f.PathOf(v).Mentions(func(r ident.Root) bool { return r == path.Root() }) {
			return true
		}
		if instr, ok := v.(ssa.Instruction); ok && !seen[v] {
			seen[v], queue = true, append(queue, operands(instr)...)
		}
	}
	return false
}

func operands(instr ssa.Instruction) (list []ssa.Value) {
	for _, operand := range instr.Operands(nil) {
		if *operand != nil {
			list = append(list, *operand)
		}
	}
	return list
}

// links reports whether f stores child in a link of parent, or looks for it there.
// They are then nodes of a tree or list, and not two of a kind.
func (f *Func) links(parent, child ident.Path) bool {
	own := ident.TypeOf(f.Param(parent.Root().Index).Type())
	isLink := func(v ssa.Value) bool {
		path := cmp.Or(f.Address(v), f.PathOf(v))
		return path.Depth() > 0 && path.HasPrefix(parent) && (keyedBy(v, own) || slices.ContainsFunc(path.Steps(0), func(s ident.Step) bool { return s.Field().Target == own }))
	}
	isChild := func(v ssa.Value) (found bool) {
		f.Value(v).Walk(func(part summary.Value) { found = found || part.Path == child })
		return found
	}
	return own.Name != "" && slices.ContainsFunc(f.graph.order, func(b *ssa.BasicBlock) bool {
		return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
			return slices.ContainsFunc(operands(instr), isLink) && slices.ContainsFunc(operands(instr), isChild)
		})
	})
}

func keyedBy(v ssa.Value, key ident.TypeID) bool {
	m, ok := v.Type().Underlying().(*types.Map)
	return ok && ident.TypeOf(m.Key()) == key
}

// Shuffled reports whether h is one of the locks that a loop has taken, and the
// lock at path the next, in the random order of a map.
func (s *Site) Shuffled(h summary.Hold, path ident.Path) bool {
	return h.Many && h.Trace.Site == s.Where() && path.Mentions(func(root ident.Root) bool {
		extract, ok := s.Func.Definition(root).(*ssa.Extract)
		if !ok {
			return false
		}
		next, ok := extract.Tuple.(*ssa.Next)
		return ok && !next.IsString && !values.IsBool(extract.Type())
	})
}
