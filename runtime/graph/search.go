package graph

import (
	"iter"
	"slices"
)

// An Arc is what the search for cycles needs to know of an order edge, whether a
// run has shown it or the source.
type Arc[E any] struct {
	Edge             E // what it stands for
	From, To         LockID
	FromMode, ToMode Mode
	InOrder          bool // one call of InOrder takes both

	// Gates are held exclusively across it, and SharedGates for reading.
	Gates, SharedGates []LockID
	// It ends before the events in Before, and starts after those in After.
	Before, After []LockID
	// Where a node is a class, two different roles never have an instance in
	// common. Zero is no role.
	FromRole, ToRole int
}

// excludes reports whether a and b are never under way at once.
func (a *Arc[E]) excludes(b *Arc[E]) bool {
	return meet(a.Gates, b.Gates) || meet(a.Gates, b.SharedGates) || meet(a.SharedGates, b.Gates) || meet(a.Before, b.After) || meet(a.After, b.Before)
}

func meet(a, b []LockID) bool {
	return slices.ContainsFunc(a, func(id LockID) bool { return slices.Contains(b, id) })
}

// A Search finds the cycles of an order graph in which every goroutine can be
// blocked at once. It must not be used by several goroutines at once.
type Search[E any] struct {
	// Written reports whether a lock has a writer. Readers hold each other up
	// only through a writer that queues between them.
	Written func(LockID) bool

	leaving map[LockID][]*Arc[E]
	between map[[2]LockID][]*Arc[E]
	steps   int // the arcs that have been looked at
}

// Add puts an arc in the graph.
func (s *Search[E]) Add(a *Arc[E]) {
	if s.leaving == nil {
		s.leaving, s.between = map[LockID][]*Arc[E]{}, map[[2]LockID][]*Arc[E]{}
	}
	if a.From != a.To {
		ends := [2]LockID{a.From, a.To}
		s.leaving[a.From], s.between[ends] = append(s.leaving[a.From], a), append(s.between[ends], a)
	}
}

// maxPaths bounds the search where gates and readers make it exponential.
// Beyond it, only the first path to each lock is followed.
const maxPaths = 1 << 12

// A path is a chain of arcs, linked from its last back to its first.
type path[E any] struct {
	arc    *Arc[E]
	before *path[E]
	// byHand says that some arc is not from InOrder.
	byHand bool
	// plain says that no arc after the first restricts how the path can go on,
	// so it serves for every longer path that ends alike.
	plain bool
}

type ending struct {
	lock   LockID
	mode   Mode
	role   int
	byHand bool
}

// Cycle returns a shortest cycle that starts with first and can deadlock, or nil.
// It cannot if two of its arcs share a gate that one holds exclusively, if one
// ends before another starts, if all come from InOrder, or if two meet as readers
// of a lock that has no writer. An arc from a node to itself stands for two
// goroutines that take two instances. The search visits most locks once.
func (s *Search[E]) Cycle(first *Arc[E]) []E {
	start := &path[E]{arc: first, byHand: !first.InOrder, plain: true}
	if first.From == first.To {
		if start.byHand && s.blocks(first, first) && !first.excludes(first) {
			return start.edges()
		}
		return nil
	}
	if cycle := s.close(start, first); cycle != nil {
		return cycle
	}
	served, spare := map[ending]bool{}, maxPaths
	for queue := []*path[E]{start}; len(queue) > 0; queue = queue[1:] {
		for p := range s.extensions(queue[0], s.leaving[queue[0].arc.To]) {
			end := ending{p.arc.To, p.arc.ToMode, p.arc.ToRole, p.byHand}
			if end.lock == first.From || served[end] {
				continue
			}
			spare--
			served[end], queue = p.plain || spare < 0, append(queue, new(p))
			if cycle := s.close(queue[len(queue)-1], first); cycle != nil {
				return cycle
			}
		}
	}
	return nil
}

// close returns p with one more arc that leads back to first, or nil. Looking
// that arc up spares the search its last and widest level.
func (s *Search[E]) close(p *path[E], first *Arc[E]) []E {
	for whole := range s.extensions(p, s.between[[2]LockID{p.arc.To, first.From}]) {
		if whole.byHand && s.blocks(whole.arc, first) {
			return whole.edges()
		}
	}
	return nil
}

// extensions yields p with each of the arcs that can follow it.
func (s *Search[E]) extensions(p *path[E], arcs []*Arc[E]) iter.Seq[path[E]] {
	return func(yield func(path[E]) bool) {
		for _, a := range arcs {
			free := len(a.Gates)+len(a.SharedGates)+len(a.Before)+len(a.After)+a.ToRole == 0 && a.ToMode == Exclusive && !a.InOrder
			if s.follows(p, a) && !yield(path[E]{a, p, p.byHand || !a.InOrder, p.plain && free}) {
				return
			}
		}
	}
}

func (p *path[E]) edges() (edges []E) {
	for ; p != nil; p = p.before {
		edges = append(edges, p.arc.Edge)
	}
	slices.Reverse(edges)
	return edges
}

// follows reports whether a can be under way at the same time as all of p,
// keep p's last arc waiting, and lead to a lock that p has not reached.
func (s *Search[E]) follows(p *path[E], a *Arc[E]) bool {
	if s.steps++; !s.blocks(p.arc, a) {
		return false
	}
	for ; p != nil; p = p.before {
		if s.steps++; p.arc.To == a.To || a.excludes(p.arc) {
			return false
		}
	}
	return true
}

// blocks reports whether the holder in one arc can keep the taker in another waiting.
func (s *Search[E]) blocks(taker, holder *Arc[E]) bool {
	if taker.ToRole != 0 && holder.FromRole != 0 && taker.ToRole != holder.FromRole {
		return false
	}
	return taker.ToMode == Exclusive || holder.FromMode == Exclusive || s.Written(taker.To)
}

// Components numbers, from 1, the nodes that lie on a cycle of any sort, given
// the two ends of every edge. Two nodes lie on a common cycle only if they get
// the same number. It takes linear time.
func Components[N comparable](edges iter.Seq2[N, N]) map[N]int {
	var ids []N
	var d digraph
	nodes := map[N]int{}
	node := func(id N) int {
		if _, seen := nodes[id]; !seen {
			nodes[id] = len(ids)
			ids, d = append(ids, id), append(d, nil)
		}
		return nodes[id]
	}
	for from, to := range edges {
		start, end := node(from), node(to)
		d[start] = append(d[start], end)
	}
	numbers := map[N]int{}
	for i, component := range d.cyclic(d.nodes()) {
		for _, n := range component {
			numbers[ids[n]] = i + 1
		}
	}
	return numbers
}
