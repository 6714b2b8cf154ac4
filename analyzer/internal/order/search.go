package order

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A search looks for cycles in which every goroutine can be blocked at once.
type search struct {
	graph *Graph
	out   map[record.Node][]*record.Edge
}

// A walk is a chain of edges, last first.
type walk struct {
	edge   *record.Edge
	before *walk
}

// add accepts e. Of the edges that block alike, only the plainest is kept.
func (s *search) add(e *record.Edge) {
	out := s.out[e.From.Node]
	switch i := slices.IndexFunc(out, func(old *record.Edge) bool { return alike(old, e) }); {
	case i < 0:
		s.out[e.From.Node] = append(out, e)
	case e.To.Trace.Plainer(out[i].To.Trace):
		out[i] = e
	}
}

func alike(a, b *record.Edge) bool {
	return a.To.Node == b.To.Node && a.To.Mode == b.To.Mode && a.From.Mode == b.From.Mode &&
		a.To.Role == b.To.Role && a.From.Role == b.From.Role && a.Ordered == b.Ordered && a.Assumes.Likely() == b.Assumes.Likely() && slices.Equal(a.Gates, b.Gates)
}

// back returns the fewest edges that make a cycle with e, or nil.
func (s *search) back(e *record.Edge) []*record.Edge {
	if e.From.Node == e.To.Node && s.closes(e, &walk{edge: e}) {
		return []*record.Edge{e}
	}
	seen := map[*record.Edge]bool{}
	for queue := []*walk{{edge: e}}; len(queue) > 0; queue = queue[1:] {
		for _, next := range s.out[queue[0].edge.To.Node] {
			if seen[next] || !s.extends(queue[0], next) {
				continue
			}
			seen[next] = true
			w := &walk{next, queue[0]}
			if next.To.Node != e.From.Node {
				queue = append(queue, w)
			} else if s.closes(e, w) {
				return w.edges()[1:]
			}
		}
	}
	return nil
}

func (s *search) extends(w *walk, next *record.Edge) bool {
	if !s.blocks(w.edge.To, next.From) {
		return false
	}
	for ; w != nil; w = w.before {
		if gated(w.edge, next) || w.edge.To.Node == next.To.Node && w.edge.From.Node != w.edge.To.Node {
			return false
		}
	}
	return true
}

// closes reports whether the walk, which has come round to first, is a deadlock.
func (s *search) closes(first *record.Edge, w *walk) bool {
	edges := w.edges()
	return s.blocks(w.edge.To, first.From) && (len(edges) > 1 || !gated(first, first)) &&
		slices.ContainsFunc(edges, func(e *record.Edge) bool { return !e.Ordered }) &&
		slices.ContainsFunc(edges, func(e *record.Edge) bool { return !s.graph.Declared.Allows(e.From.Class, e.To.Class) })
}

// blocks reports whether one who holds a lock can keep another waiting for it.
// A reader holds up a reader only through a writer queued between them.
func (s *search) blocks(wanted, held record.End) bool {
	if wanted.Role.Excludes(held.Role) {
		return false
	}
	if wanted.Mode != summary.Read || held.Mode != summary.Read {
		return true
	}
	written, _ := s.graph.Written(held.Class)
	return written
}

// gated reports whether a third lock keeps the two edges from being taken at once.
func gated(a, b *record.Edge) bool {
	for _, x := range a.Gates {
		for _, y := range b.Gates {
			if x.Class == y.Class && (x.Mode == summary.Write || y.Mode == summary.Write) {
				return true
			}
		}
	}
	return false
}

func (w *walk) edges() (edges []*record.Edge) {
	for ; w != nil; w = w.before {
		edges = append(edges, w.edge)
	}
	slices.Reverse(edges)
	return edges
}
