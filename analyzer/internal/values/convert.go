package values

import (
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// findConversions finds each struct type that is declared as another of the
// package, as in "type Tin Jar", where pointers are converted between the two.
// One object can then be of both types, so its fields get one name.
func (p *Package) findConversions(funcs []*ssa.Function) map[ident.TypeID]ident.TypeID {
	declaring, shared := map[types.Type]*types.TypeName{}, false
	for _, member := range p.ssa.Members {
		if t, ok := member.(*ssa.Type); ok {
			obj := t.Object().(*types.TypeName)
			if s, ok := obj.Type().Underlying().(*types.Struct); ok && s.NumFields() > 0 && !obj.IsAlias() {
				old := declaring[s]
				if shared = shared || old != nil; old == nil || nearerBefore(obj.Pos(), old.Pos(), s.Field(0).Pos()) {
					declaring[s] = obj
				}
			}
		}
	}
	like := map[ident.TypeID]ident.TypeID{}
	for queue := slices.Clone(funcs); shared && len(queue) > 0; queue = append(queue[1:], queue[0].AnonFuncs...) {
		for from, to := range conversions(queue[0]) {
			if base := declaring[from.Underlying()]; base != nil && from.Underlying() == to.Underlying() {
				like[ident.TypeOf(from)], like[ident.TypeOf(to)] = ident.TypeOf(base.Type()), ident.TypeOf(base.Type())
			}
		}
	}
	return like
}

// nearerBefore reports whether a is a likelier declaration than b of the field at pos.
func nearerBefore(a, b, pos token.Pos) bool {
	if a < pos != (b < pos) {
		return a < pos
	}
	return a > b
}

// conversions iterates over the types between whose pointers fn converts.
func conversions(fn *ssa.Function) iter.Seq2[types.Type, types.Type] {
	return func(yield func(from, to types.Type) bool) {
		for _, b := range fn.Blocks {
			for _, instr := range b.Instrs {
				if change, ok := instr.(*ssa.ChangeType); ok {
					from, pointer := ident.Deref(change.X.Type())
					if to, _ := ident.Deref(change.Type()); pointer && !yield(from, to) {
						return
					}
				}
			}
		}
	}
}
