package alias

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A Point is the place in a block before the op with an index, or before a later one.
type Point struct{ Block, Index int }

// Past returns where the function goes on once op is done: for a case of a select, in its clause.
func (op *Op) Past() Point {
	for _, b := range op.Func.Branches {
		if b.Kind == outline.Chosen && b.Op == op.Index {
			return Point{Block: op.Func.Blocks[b.Block][b.Side]}
		}
	}
	return Point{op.Block, op.Index + 1}
}

// Case reports whether op is a case of a select, and so may be passed without being done.
func (op *Op) Case() bool {
	return op.Comm != nil && op.Kind != outline.Close && (op.Comm.Cases > 1 || !op.Comm.Blocks)
}

// A Search looks for a path through one function. Unlike [Op.After], it knows
// that only one case of a select is done, and it can be told which branches to shun.
type Search struct {
	Avoid   func(*Op) bool                             // ops that the path must not do
	Goal    func(*Op) bool                             // an op at which it may end
	Returns bool                                       // it may end at a return
	Shun    func(branch outline.Branch, side int) bool // successors that it must not take
}

// A Path is what a [Search] finds.
type Path struct {
	Cases []*Op // of the selects on the way
	End   *Op   // the goal or the return statement; nil for the closing brace
}

// From returns a shortest path from a point of f, if there is one. It costs one pass over f.
func (s Search) From(f *Func, start Point) (Path, bool) {
	type visit struct {
		Point
		cases []*Op
	}
	g, entered := f.blocks(), make([]bool, len(f.Blocks))
	for queue := []visit{{Point: start}}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		end, passes := s.through(f, v.Point)
		branch, known := g.branches[v.Block]
		if end != nil || passes && s.Returns && len(f.Blocks[v.Block]) == 0 && !known {
			return Path{v.cases, end}, true
		}
		for side, next := range f.Blocks[v.Block] {
			cases := v.cases
			if !passes || entered[next] || known && s.Shun != nil && s.Shun(branch, side) {
				continue
			}
			if known && branch.Kind == outline.Chosen && side == branch.Side {
				if s.Avoid != nil && s.Avoid(&f.Ops[branch.Op]) {
					continue
				}
				cases = append(slices.Clip(cases), &f.Ops[branch.Op])
			}
			entered[next], queue = true, append(queue, visit{Point{Block: next}, cases})
		}
	}
	return Path{}, false
}

// through follows the rest of a block.
func (s Search) through(f *Func, from Point) (end *Op, passes bool) {
	g := f.blocks()
	for i := max(from.Index, g.first[from.Block]); i < g.end[from.Block]; i++ {
		switch op := &f.Ops[i]; {
		case s.Goal != nil && s.Goal(op), s.Returns && op.Kind == outline.Return:
			return op, false
		case s.Avoid != nil && !op.Case() && s.Avoid(op):
			return nil, false
		}
	}
	return nil, true
}

// Reaches reports whether some path from a point of f comes to op.
func (f *Func) Reaches(from Point, op *Op) bool {
	_, found := Search{Goal: op.Is}.From(f, from)
	return found
}

// Is reports whether the two are one op.
func (op *Op) Is(other *Op) bool { return op == other }

// Dominates reports whether every path to later does op first.
func (op *Op) Dominates(later *Op) bool {
	_, around := Search{Goal: later.Is, Avoid: op.Is}.From(op.Func, Point{})
	return !around
}
