package alias

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A graph is the control flow between the ops of a function.
type graph struct {
	first, end []int                  // the ops of each block
	branches   map[int]outline.Branch // by block
}

func (f *Func) blocks() *graph {
	if f.graph == nil {
		f.graph = &graph{make([]int, len(f.Blocks)), make([]int, len(f.Blocks)), map[int]outline.Branch{}}
		for _, b := range f.Branches {
			f.graph.branches[b.Block] = b
		}
		for i, op := range slices.Backward(f.Ops) {
			f.graph.first[op.Block], f.graph.end[op.Block] = i, max(f.graph.end[op.Block], i+1)
		}
	}
	return f.graph
}

// After returns, for each op of the function, whether it can run after this one.
// A path ends after an op for which stops, if not nil, is true.
func (op *Op) After(stops func(*Op) bool) []bool { return op.Func.from(op.Block, op.Index+1, stops) }

// FromEntry is like [Op.After], from the start of the function.
func (f *Func) FromEntry(stops func(*Op) bool) []bool { return f.from(0, 0, stops) }

func (f *Func) from(block, index int, stops func(*Op) bool) []bool {
	g := f.blocks()
	reached, entered := make([]bool, len(f.Ops)), make([]bool, len(f.Blocks))
	var walk func(block, from int)
	walk = func(block, from int) {
		for i := from; i < g.end[block]; i++ {
			if reached[i] = true; stops != nil && stops(&f.Ops[i]) {
				return
			}
		}
		for _, next := range f.Blocks[block] {
			if !entered[next] {
				entered[next] = true
				walk(next, g.first[next])
			}
		}
	}
	walk(block, index)
	return reached
}

// Precedes reports whether later can run after op, in one call of their function.
func (op *Op) Precedes(later *Op) bool { return op.After(nil)[later.Index] }

// Looped reports whether the op can run again in one call of its function.
func (op *Op) Looped() bool { return op.Precedes(op) }
