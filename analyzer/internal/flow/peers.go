package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// Peers reports whether h and the lock at path, which the site takes, are two
// of one class that a caller picks freely, so that another can pick them the
// other way round.
func (s *Site) Peers(h summary.Hold, path ident.Path) bool {
	w := s.Func.pkg.World
	if class := w.Class(path); class.IsZero() || class != w.Class(h.Path) || h.Many {
		return false
	}
	a, b, ok := choices(h.Path, path)
	return ok && !s.compared(a, b) && !s.Func.linked(a) && !s.Func.linked(b)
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
			if operands := ordering(instr); len(operands) >= 2 && instr != s.Instr && Always(instr, s.Instr) &&
				s.Func.derive(operands, a, 0) && s.Func.derive(operands, b, 0) {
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
		if basic, ok := instr.Type().Underlying().(*types.Basic); ok && basic.Info()&(types.IsBoolean|types.IsInteger) != 0 {
			return instr.Call.Args
		}
	}
	return nil
}

// derive reports whether one of the values is computed from the one at path.
func (f *Func) derive(from []ssa.Value, path ident.Path, depth int) bool {
	return depth < 5 && slices.ContainsFunc(from, func(v ssa.Value) bool {
		if f.PathOf(v).Mentions(func(r ident.Root) bool { return r == path.Root() }) {
			return true
		}
		instr, ok := v.(ssa.Instruction)
		if !ok {
			return false
		}
		var operands []ssa.Value
		for _, operand := range instr.Operands(nil) {
			if *operand != nil {
				operands = append(operands, *operand)
			}
		}
		return f.derive(operands, path, depth+1)
	})
}

// linked reports whether the parameter at path is a node of a tree or list, in
// which one of two is usually the parent of the other, and f reads or sets a link.
func (f *Func) linked(path ident.Path) bool {
	own := ident.TypeOf(f.Param(path.Root().Index).Type())
	for _, block := range f.graph.order {
		for _, instr := range block.Instrs {
			if addr, ok := instr.(*ssa.FieldAddr); ok && own.Name != "" {
				if field := f.Address(addr).Last().Field(); field.Owner == own && (field.Target == own || keyedBy(addr, own)) {
					return true
				}
			}
		}
	}
	return false
}

func keyedBy(addr *ssa.FieldAddr, key ident.TypeID) bool {
	t, _ := ident.Deref(addr.Type())
	m, ok := t.Underlying().(*types.Map)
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
