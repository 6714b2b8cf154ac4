package graph

import (
	"iter"
	"slices"
)

// An Edge of the order graph says that To was taken while From was held.
type Edge struct {
	From     LockID `json:"from"`
	To       LockID `json:"to"`
	FromMode Mode   `json:"from_mode,omitempty"`
	ToMode   Mode   `json:"to_mode,omitempty"`
	// FromStack and ToStack are where each was taken.
	FromStack Stack `json:"from_stack,omitempty"`
	ToStack   Stack `json:"to_stack,omitempty"`
	// Goroutine is the first that was seen to do it; zero if unknown.
	Goroutine GoroutineID `json:"goroutine,omitempty"`
	// Gates lists the other locks that were held exclusively every time.
	Gates []LockID `json:"gates,omitempty"`
	// InOrder says that one call of InOrder took both. That call may take either
	// first, so such edges come in pairs, one each way.
	InOrder bool `json:"in_order,omitempty"`
	// Origin says how the edge is known.
	Origin Origin `json:"origin,omitempty"`
}

// Site returns the call that makes the edge: the one, on the way to To, in the
// function that took From. Where the stacks do not show that, it is To's site.
func (e Edge) Site() Frame {
	for _, f := range e.ToStack {
		i := slices.IndexFunc(e.FromStack, func(held Frame) bool { return held.Func == f.Func && held.File == f.File })
		if i >= 0 && e.FromStack[i] != f {
			return f
		}
	}
	return e.ToStack.Site()
}

// An Origin says how an edge is known.
type Origin string

// The origins. A running program's edges are all Observed, the zero value.
const (
	Observed Origin = ""
	// Possible is found in the source, and was not seen in a run.
	Possible Origin = "possible"
	// Exercised is found in the source, and was seen in a run.
	Exercised Origin = "exercised"
	// Unexpected was seen in a run, but is not found in the source.
	Unexpected Origin = "unexpected"
)

// An Order is an order graph prepared for searching. It must not be used by
// several goroutines at once.
type Order struct {
	locks LockIndex
	edges []Edge
	// leaving lists the edges out of each lock that stay within its tangle.
	leaving map[LockID][]int
	// tangle numbers, from 1, the locks that lie on a cycle of any sort.
	tangle map[LockID]int
	// steps counts the edges that searches have looked at.
	steps int
}

// NewOrder prepares the graph of those edges, in linear time.
func NewOrder(locks []Lock, edges []Edge) *Order {
	o := &Order{locks: Index(locks), edges: edges, leaving: map[LockID][]int{}, tangle: tangleNumbers(edges)}
	for i, e := range edges {
		if o.tangled(e) && e.From != e.To {
			o.leaving[e.From] = append(o.leaving[e.From], i)
		}
	}
	return o
}

func tangleNumbers(edges []Edge) map[LockID]int {
	var ids []LockID
	var d digraph
	nodes := map[LockID]int{}
	node := func(id LockID) int {
		if _, seen := nodes[id]; !seen {
			nodes[id] = len(ids)
			ids, d = append(ids, id), append(d, nil)
		}
		return nodes[id]
	}
	for _, e := range edges {
		from, to := node(e.From), node(e.To)
		d[from] = append(d[from], to)
	}
	numbers := map[LockID]int{}
	for i, tangle := range d.tangles(d.nodes()) {
		for _, n := range tangle {
			numbers[ids[n]] = i + 1
		}
	}
	return numbers
}

func (o *Order) tangled(e Edge) bool {
	return o.tangle[e.From] != 0 && o.tangle[e.From] == o.tangle[e.To]
}

// maxPaths bounds the search where gates and readers make it exponential.
// Beyond it, only the first path to each lock is followed.
const maxPaths = 1 << 12

// A path is a chain of edges, linked from its last back to its first.
type path struct {
	edge   *Edge
	before *path
	// byHand says that some edge is not from InOrder.
	byHand bool
	// plain says that no edge after the first restricts how the path can go on,
	// so it serves for every longer path that ends alike.
	plain bool
}

// Cycle returns a shortest cycle that starts with an edge of the graph and can
// deadlock, or nil. It cannot if two of its edges share a gate, if all come
// from InOrder, or if two meet as readers of a lock that has no writer. An
// edge from a lock to itself is no cycle. The search stays within the
// edge's strongly connected component, and visits most of its locks once.
func (o *Order) Cycle(first Edge) []Edge {
	if !o.tangled(first) || first.From == first.To {
		return nil
	}
	served, spare := map[ending]bool{}, maxPaths
	for queue := []*path{{edge: &first, byHand: !first.InOrder, plain: true}}; len(queue) > 0; queue = queue[1:] {
		for p := range o.extensions(queue[0]) {
			if p.edge.To == first.From {
				if p.byHand && o.blocks(p.edge, &first) {
					return p.edges()
				}
			} else if end := (ending{p.edge.To, p.edge.ToMode, p.byHand}); !served[end] {
				spare--
				served[end] = p.plain || spare < 0
				queue = append(queue, &p)
			}
		}
	}
	return nil
}

type ending struct {
	lock   LockID
	mode   Mode
	byHand bool
}

// extensions yields p with each edge that can follow it.
func (o *Order) extensions(p *path) iter.Seq[path] {
	return func(yield func(path) bool) {
		for _, i := range o.leaving[p.edge.To] {
			e := &o.edges[i]
			plain := p.plain && len(e.Gates) == 0 && e.ToMode == Exclusive && !e.InOrder
			if o.follows(p, e) && !yield(path{e, p, p.byHand || !e.InOrder, plain}) {
				return
			}
		}
	}
}

func (p *path) edges() []Edge {
	var edges []Edge
	for ; p != nil; p = p.before {
		edges = append(edges, *p.edge)
	}
	slices.Reverse(edges)
	return edges
}

// follows reports whether e can be under way at the same time as all of p,
// keep p's last edge waiting, and lead to a lock that p has not reached.
func (o *Order) follows(p *path, e *Edge) bool {
	if o.steps++; !o.blocks(p.edge, e) {
		return false
	}
	for ; p != nil; p = p.before {
		o.steps++
		if p.edge.To == e.To || slices.ContainsFunc(e.Gates, func(gate LockID) bool { return slices.Contains(p.edge.Gates, gate) }) {
			return false
		}
	}
	return true
}

// blocks reports whether the holder in one edge can keep the taker in another waiting.
func (o *Order) blocks(taker, holder *Edge) bool {
	return taker.ToMode == Exclusive || holder.FromMode == Exclusive || o.locks[taker.To].Written
}
