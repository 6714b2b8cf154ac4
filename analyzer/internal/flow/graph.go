package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A graph is the shape of a function's control flow. Its slices other than
// order are indexed by block.
type graph struct {
	order  []*ssa.BasicBlock // reverse postorder
	rank   []int             // the place in order
	until  []int             // the last rank from which it can run again, or its own
	looped []bool
	loops  map[*ssa.BasicBlock][]*ssa.BasicBlock // the body of the loop at each head
}

func newGraph(fn *ssa.Function) *graph {
	g := &graph{rank: make([]int, len(fn.Blocks)), looped: make([]bool, len(fn.Blocks))}
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		seen[b.Index] = true
		for _, next := range slices.Backward(b.Succs) { // so that source order results
			if !seen[next.Index] {
				visit(next)
			}
		}
		g.order = append(g.order, b)
	}
	visit(fn.Blocks[0])
	slices.Reverse(g.order)
	for i, b := range g.order {
		g.rank[b.Index] = i
	}
	for _, b := range g.order {
		g.findLoop(b)
	}
	g.until = slices.Clone(g.rank)
	for _, body := range g.loops {
		last := g.rank[slices.MaxFunc(body, func(a, b *ssa.BasicBlock) int { return g.rank[a.Index] - g.rank[b.Index] }).Index]
		for _, b := range body {
			g.until[b.Index] = max(g.until[b.Index], last)
		}
	}
	return g
}

// back reports whether the edge starts another turn of a loop.
func (g *graph) back(from, to *ssa.BasicBlock) bool { return g.rank[to.Index] <= g.rank[from.Index] }

func (g *graph) findLoop(head *ssa.BasicBlock) {
	body := filter(head.Preds, func(b *ssa.BasicBlock) bool { return g.back(b, head) })
	if len(body) == 0 {
		return
	}
	body = slices.Clone(body)
	seen := map[*ssa.BasicBlock]bool{}
	for _, b := range body {
		seen[b] = true
	}
	for i := 0; i < len(body); i++ {
		g.looped[body[i].Index] = true
		for _, pred := range body[i].Preds {
			if !seen[pred] && body[i] != head && g.rank[pred.Index] >= g.rank[head.Index] {
				seen[pred], body = true, append(body, pred)
			}
		}
	}
	if g.loops == nil {
		g.loops = map[*ssa.BasicBlock][]*ssa.BasicBlock{}
	}
	g.loops[head] = body
}

// varies reports whether path depends on a value that the loop at head makes
// anew in each turn.
func (f *Func) varies(path ident.Path, head *ssa.BasicBlock) bool {
	return path.Mentions(func(root ident.Root) bool {
		instr, ok := f.Definition(root).(ssa.Instruction)
		return ok && f.graph.rank[instr.Block().Index] >= f.graph.rank[head.Index]
	})
}

// precedes reports whether some path runs a and later b, both of one function.
func precedes(a, b ssa.Instruction) bool {
	if block := a.Block(); block == b.Block() && slices.Index(block.Instrs, a) < slices.Index(block.Instrs, b) {
		return true
	}
	return reachable(a.Block())[b.Block().Index]
}

// reachable marks the blocks that can run after b.
func reachable(b *ssa.BasicBlock) []bool {
	seen := make([]bool, len(b.Parent().Blocks))
	for queue := slices.Clone(b.Succs); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next.Index] {
			seen[next.Index], queue = true, append(queue, next.Succs...)
		}
	}
	return seen
}

// always reports whether every path to b has run a.
func always(a, b ssa.Instruction) bool {
	if block := a.Block(); block == b.Block() {
		return slices.Index(block.Instrs, a) < slices.Index(block.Instrs, b)
	}
	return a.Block().Dominates(b.Block())
}
