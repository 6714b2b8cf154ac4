package analyzer

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// maxSamples bounds the places that importers learn of for one pair of locks.
const maxSamples = 8

// checkCycles reports the edges that go against the order of the others, and
// marks them as blamed. It returns marked copies of the imported ones.
func (s *scope) checkCycles(own []*link.Edge) (blamed []summary.Edge) {
	graph := order.Graph{Imported: s.unblamed(), Declared: &s.declared, Written: s.written}
	via := map[*summary.Edge]*summary.Site{}
	for _, e := range own {
		if !s.permitted(&e.Edge) {
			graph.Own, via[&e.Edge] = append(graph.Own, &e.Edge), e.Via
		}
	}
	var slips []slip
	s.cyclic = map[[2]summary.Node]bool{}
	for _, inversion := range graph.Inversions() {
		e := inversion.Edge
		for _, back := range inversion.Back {
			s.cyclic[[2]summary.Node{back.From.Node, back.To.Node}] = true
		}
		binding, isOwn := via[e]
		if at := s.anchor(binding, e.To.Trace, e.From.Trace); at != nil && !slices.Contains(s.stuck, at.Position) {
			slips = append(slips, slip{Inversion: inversion, at: at})
		}
		if isOwn {
			e.Blamed = true
		} else {
			blamed = append(blamed, *e)
			blamed[len(blamed)-1].Blamed = true
		}
	}
	for _, slip := range distinctSlips(slips) {
		s.cycle(slip)
	}
	return blamed
}

// permitted reports whether e nests two locks of a class that is declared to nest.
func (s *scope) permitted(e *summary.Edge) bool {
	return e.From.Class == e.To.Class && s.declared.Allows(e.From.Class, e.To.Class)
}

// An edgeID is equal for an edge and for the copy that marks it as blamed.
type edgeID struct {
	from, to    summary.Node
	held, taken token.Position
}

func idOf(e *summary.Edge) edgeID {
	return edgeID{e.From.Node, e.To.Node, e.From.Trace.Site.Position, e.To.Trace.Site.Position}
}

func blamedIn(units []*summary.Unit) map[edgeID]bool {
	blamed := map[edgeID]bool{}
	for _, u := range units {
		for i := range u.Edges {
			if u.Edges[i].Blamed {
				blamed[idOf(&u.Edges[i])] = true
			}
		}
	}
	return blamed
}

// unblamed returns the imported edges that no finding reports.
func (s *scope) unblamed() (edges []*summary.Edge) {
	blamed := blamedIn(s.world.Units)
	for _, u := range s.world.Units {
		for i := range u.Edges {
			if e := &u.Edges[i]; !blamed[idOf(e)] && !s.permitted(e) {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// sample picks the edges that importers get.
func sample(edges []*link.Edge) (kept []summary.Edge) {
	type kind struct {
		from, to        summary.Node
		modes           [2]summary.Mode
		gated, isBlamed bool
	}
	count := map[kind]int{}
	for _, e := range edges {
		k := kind{e.From.Node, e.To.Node, [2]summary.Mode{e.From.Mode, e.To.Mode}, len(e.Gates) > 0, e.Blamed}
		if !e.Implied && count[k] < maxSamples {
			count[k]++
			kept = append(kept, e.Edge)
		}
	}
	return kept
}
