package alias

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A graph is the control flow between the ops of a function.
type graph struct {
	first, end []int            // the ops of each block
	before     [][]int          // its predecessors
	branches   []outline.Branch // how it ends
	clauses    map[int]int      // for the index of a select's case, its block
}

func (f *Func) blocks() *graph {
	if f.graph == nil {
		n := len(f.Blocks)
		f.graph = &graph{make([]int, n), make([]int, n), make([][]int, n), make([]outline.Branch, n), map[int]int{}}
		for block, successors := range f.Blocks {
			f.graph.branches[block].Block = block
			for _, next := range successors {
				f.graph.before[next] = append(f.graph.before[next], block)
			}
		}
		for _, b := range f.Branches {
			if f.graph.branches[b.Block] = b; b.Kind == outline.Chosen {
				f.graph.clauses[b.Op] = f.Blocks[b.Block][0]
			}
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
