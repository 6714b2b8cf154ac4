package alias

import (
	"iter"

	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A Point is the place in a block before the op with an index, or before a later one.
// The zero Point is the start of a function.
type Point struct{ Block, Index int }

// Past returns where the function goes on once op is done: for a case of a select, in its clause.
func (op *Op) Past() Point {
	if clause, ok := op.Func.blocks().clauses[op.Index]; ok {
		return Point{Block: clause}
	}
	return Point{op.Block, op.Index + 1}
}

// Case reports whether op is a case of a select, and so may be passed without being done.
func (op *Op) Case() bool {
	_, ok := op.Func.blocks().clauses[op.Index]
	return ok
}

// Is reports whether the two are one op.
func (op *Op) Is(other *Op) bool { return op == other }

// Beside reports whether the two are one op, or cases of one select.
func (op *Op) Beside(other *Op) bool {
	return op == other || op.Func == other.Func && op.Comm != nil && other.Comm != nil && op.Site == other.Site
}

// An Edge leads from the end of a block to the start of another.
type Edge struct {
	outline.Branch      // how the block ends
	Taken          bool // it is the side of which the branch speaks
	Case           *Op  // that a select picks on the way
	To             Point
}

// Edges iterates over the ways on from a block. All the cases of a select leave from its block.
func (f *Func) Edges(block int) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		g, from := f.blocks(), block
		branch := g.branches[from]
		for branch.Kind == outline.Chosen {
			picked, rest := &f.Ops[branch.Op], f.Blocks[from][1]
			if !yield(Edge{branch, true, picked, Point{Block: f.Blocks[from][0]}}) {
				return
			}
			if from, branch = rest, g.branches[rest]; branch.Kind != outline.Chosen || !f.Ops[branch.Op].Beside(picked) || branch.Op <= picked.Index {
				yield(Edge{To: Point{Block: rest}})
				return
			}
		}
		for side, next := range f.Blocks[from] {
			if !yield(Edge{branch, side == branch.Side, nil, Point{Block: next}}) {
				return
			}
		}
	}
}

// A Search looks for a path through one function. Unlike [Op.After], it knows
// that only one case of a select is done, and it can be told which edges to shun.
type Search struct {
	Avoid   func(*Op) bool  // ops that the path must not do
	Goal    func(*Op) bool  // an op at which it may end
	Returns bool            // it may end at a return
	Shun    func(Edge) bool // edges that it must not take
}

// From reports whether there is such a path from a point of f, and returns the goal or the return
// statement at the end of a shortest one; nil for the closing brace. It costs one pass over f.
func (s Search) From(f *Func, start Point) (end *Op, found bool) {
	entered := make([]bool, len(f.Blocks))
	for queue := []Point{start}; len(queue) > 0; queue = queue[1:] {
		block := queue[0].Block
		end, passes := s.through(f, queue[0])
		if end != nil || passes && s.Returns && len(f.Blocks[block]) == 0 && f.blocks().branches[block].Kind != outline.Panics {
			return end, true
		}
		for e := range f.Edges(block) {
			if passes && !entered[e.To.Block] && s.takes(e) {
				entered[e.To.Block], queue = true, append(queue, e.To)
			}
		}
	}
	return nil, false
}

// Finds is [Search.From] without the end.
func (s Search) Finds(f *Func, start Point) bool {
	_, found := s.From(f, start)
	return found
}

func (s Search) takes(e Edge) bool {
	return (e.Case == nil || s.Avoid == nil || !s.Avoid(e.Case)) && (s.Shun == nil || !s.Shun(e))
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

// Departures iterates over the edges at which a path from start gives up its last chance to
// do an op that s avoids. A path ends at the goal, if there is one, and has no chance beyond.
func (s Search) Departures(f *Func, start Point) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		chance, entered := s.chances(f), make([]bool, len(f.Blocks))
		for queue := []Point{start}; len(queue) > 0; queue = queue[1:] {
			if _, passes := s.through(f, queue[0]); !passes {
				continue
			}
			for e := range f.Edges(queue[0].Block) {
				switch {
				case entered[e.To.Block] || !s.takes(e):
				case chance[e.To.Block]:
					entered[e.To.Block], queue = true, append(queue, e.To)
				case !yield(e):
					return
				}
			}
		}
	}
}

// chances says for each block whether a path from its start comes to an avoided op before a goal.
func (s Search) chances(f *Func) []bool {
	g, chance, ended := f.blocks(), make([]bool, len(f.Blocks)), make([]bool, len(f.Blocks))
	var queue []int
	for i := range f.Ops {
		switch op := &f.Ops[i]; {
		case ended[op.Block] || chance[op.Block]:
		case s.Goal != nil && s.Goal(op):
			ended[op.Block] = true
		case s.Avoid(op):
			chance[op.Block], queue = true, append(queue, op.Block)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, before := range g.before[queue[0]] {
			if !chance[before] && !ended[before] {
				chance[before], queue = true, append(queue, before)
			}
		}
	}
	return chance
}

// Reaches reports whether some path from a point of f comes to op.
func (f *Func) Reaches(from Point, op *Op) bool { return Search{Goal: op.Is}.Finds(f, from) }

// Leads reports whether some path from a point of f enters a block.
func (f *Func) Leads(from Point, block int) (entered bool) {
	Search{Shun: func(e Edge) bool { entered = entered || e.To.Block == block; return entered }}.From(f, from)
	return entered || from.Block == block
}

// Dominates reports whether every path to later does op first.
func (op *Op) Dominates(later *Op) bool {
	return !Search{Goal: later.Is, Avoid: op.Is}.Finds(op.Func, Point{})
}

// Before returns, for each op of the function, whether this one can run after it.
// Followed backward, a path ends short of an op for which stops is true.
func (op *Op) Before(stops func(*Op) bool) []bool {
	f, g := op.Func, op.Func.blocks()
	reached, entered := make([]bool, len(f.Ops)), make([]bool, len(f.Blocks))
	for queue := []Point{{op.Block, op.Index}}; len(queue) > 0; queue = queue[1:] {
		i := queue[0].Index - 1
		for ; i >= g.first[queue[0].Block] && !stops(&f.Ops[i]); i-- {
			reached[i] = true
		}
		for _, before := range g.before[queue[0].Block] {
			if i < g.first[queue[0].Block] && !entered[before] {
				entered[before], queue = true, append(queue, Point{before, g.end[before]})
			}
		}
	}
	return reached
}

// Has reports whether some op of f satisfies is.
func (f *Func) Has(is func(*Op) bool) bool { return f.First(is) != nil }

// First returns the first op of f that satisfies is, or nil.
func (f *Func) First(is func(*Op) bool) *Op {
	for i := range f.Ops {
		if is(&f.Ops[i]) {
			return &f.Ops[i]
		}
	}
	return nil
}
