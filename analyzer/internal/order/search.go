package order

import (
	"math/big"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A search holds the edges that have been accepted.
type search struct {
	cycles graph.Search[*record.Edge]
	arcs   map[*record.Edge]*graph.Arc[*record.Edge]
	kept   map[[2]graph.LockID][]*graph.Arc[*record.Edge]

	// reach holds, for each node, the set of those that it leads to. It answers
	// for most edges that they close no cycle, without a search.
	reach []big.Int
}

// numbering gives nodes, gates and roles the numbers that the search knows them by.
type numbering[K comparable] map[K]graph.LockID

func (n numbering[K]) of(key K) graph.LockID {
	if n[key] == 0 {
		n[key] = graph.LockID(len(n) + 1)
	}
	return n[key]
}

// searches returns a func that makes an empty search over the edges of arcs. If
// timing is set, two edges that seem not to run at once close no cycle.
func (g *Graph) searches(arcs []*arc, timing bool) func() *search {
	nodes, gates, roles := numbering[record.Node]{}, numbering[record.Gate]{}, numbering[ident.Class]{}
	role := func(r ident.Role) int {
		if !r.Sole {
			return 0
		}
		return int(roles.of(r.Class))
	}
	byEdge, written := map[*record.Edge]*graph.Arc[*record.Edge]{}, map[graph.LockID]bool{}
	for _, a := range arcs {
		if nodes[a.to] == 0 || nodes[a.from] == 0 {
			written[nodes.of(a.from)], _ = g.Written(a.from.Class)
			written[nodes.of(a.to)], _ = g.Written(a.to.Class)
		}
		for _, e := range a.edges {
			byEdge[e] = &graph.Arc[*record.Edge]{
				Edge: e, From: nodes[a.from], To: nodes[a.to], FromMode: Mode(e.From.Mode), ToMode: Mode(e.To.Mode),
				InOrder: e.Ordered, FromRole: role(e.From.Role), ToRole: role(e.To.Role),
			}
			addGates(byEdge[e], gates, timing)
		}
	}
	return func() *search {
		return &search{
			cycles: graph.Search[*record.Edge]{Written: func(id graph.LockID) bool { return written[id] }},
			arcs:   byEdge, kept: map[[2]graph.LockID][]*graph.Arc[*record.Edge]{}, reach: make([]big.Int, len(nodes)+1),
		}
	}
}

// Mode returns a mode as the search knows it.
func Mode(m summary.Mode) graph.Mode {
	if m == summary.Read {
		return graph.Shared
	}
	return graph.Exclusive
}

func addGates(a *graph.Arc[*record.Edge], ids numbering[record.Gate], timing bool) {
	for _, gate := range a.Edge.Gates {
		list := &a.Gates
		switch {
		case gate.Kind.Timing() && !timing:
			continue
		case gate.Kind == record.Before:
			list = &a.Before
		case gate.Kind == record.After:
			list = &a.After
		case gate.Kind == record.Shared:
			list = &a.SharedGates
		}
		*list = append(*list, ids.of(record.Gate{Class: gate.Class, Once: gate.Once}))
	}
}

// add accepts e. Of the edges that block alike, only the plainest is kept.
func (s *search) add(e *record.Edge) {
	a := *s.arcs[e]
	ends := [2]graph.LockID{a.From, a.To}
	if i := slices.IndexFunc(s.kept[ends], func(old *graph.Arc[*record.Edge]) bool { return alike(old.Edge, e) }); i >= 0 {
		if old := s.kept[ends][i]; e.To.Trace.Plainer(old.Edge.To.Trace) {
			old.Edge = e
		}
		return
	}
	s.kept[ends] = append(s.kept[ends], &a)
	s.cycles.Add(&a)
	if !s.leads(a.From, a.To) {
		onward := new(big.Int).SetBit(&s.reach[a.To], int(a.To), 1)
		for n := range graph.LockID(len(s.reach)) {
			if n == a.From || s.leads(n, a.From) {
				s.reach[n].Or(&s.reach[n], onward)
			}
		}
	}
}

func (s *search) leads(from, to graph.LockID) bool { return s.reach[from].Bit(int(to)) == 1 }

func alike(a, b *record.Edge) bool {
	return a.To.Mode == b.To.Mode && a.From.Mode == b.From.Mode && a.To.Role == b.To.Role && a.From.Role == b.From.Role &&
		a.Ordered == b.Ordered && a.Assumes.Likely() == b.Assumes.Likely() && slices.Equal(a.Gates, b.Gates)
}

// back returns the fewest edges that make a cycle with e, or nil.
func (s *search) back(e *record.Edge) []*record.Edge {
	a := s.arcs[e]
	if a.From != a.To && !s.leads(a.To, a.From) {
		return nil
	}
	cycle := s.cycles.Cycle(a)
	if len(cycle) > 1 {
		return cycle[1:]
	}
	return cycle
}

// components numbers the nodes that lie on a cycle: see [graph.Components].
func components(arcs []*arc) map[record.Node]int {
	return graph.Components(func(yield func(from, to record.Node) bool) {
		for i := 0; i < len(arcs) && yield(arcs[i].from, arcs[i].to); i++ {
		}
	})
}
