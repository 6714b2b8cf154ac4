// Package order finds the edges of a lock-order graph that go against the rest.
//
// Edges join a graph without cycles one arc at a time, the best attested
// first. An edge that would close a cycle is an inversion and stays out, so a
// tangle of many cycles comes down to the few places that cause it.
package order

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Graph is a set of edges to judge.
type Graph struct {
	Imported []*summary.Edge // those that no finding has blamed yet
	Own      []*summary.Edge
	Declared *Declared

	// Written reports whether something may lock the class exclusively.
	Written func(ident.Class) bool
}

// An Inversion is an edge that goes against other edges, against declarations,
// or both.
type Inversion struct {
	Edge     *summary.Edge
	Back     []*summary.Edge // lead from Edge.To to Edge.From
	Declared []summary.Order // put Edge.To first
}

// An arc is all the edges from one node to another.
type arc struct {
	from, to      summary.Node
	edges         []*summary.Edge
	rank          rank
	weight, depth int
}

// A rank says why an arc is taken for the intended order. Higher is stronger.
type rank int

const (
	observed rank = iota
	imported
	ordered
	declared
	forbidden rank = -1
)

// Inversions returns the edges without which the graph has no cycle that can block.
func (g *Graph) Inversions() (found []Inversion) {
	arcs := g.arcs()
	component := tangles(arcs)
	arcs = slices.DeleteFunc(arcs, func(a *arc) bool { return a.rank != forbidden && component[a.from] != component[a.to] })
	slices.SortStableFunc(arcs, compareArcs)

	best := g.blame(arcs)
	for _, suspect := range best.suspects() {
		// Accepted early, one slip makes all the code that it contradicts look wrong.
		demoted := append(slices.DeleteFunc(slices.Clone(best.order), func(a *arc) bool { return a == suspect }), suspect)
		if other := g.blame(demoted); other.cost < best.cost {
			best = other
		}
	}
	return best.inversions
}

func (g *Graph) judge(accepted *search, a *arc, e *summary.Edge) Inversion {
	if a.rank == forbidden && !e.Ordered {
		return Inversion{Edge: e, Back: accepted.back(e), Declared: g.Declared.Chain(a.to.Class, a.from.Class)}
	}
	if back := accepted.back(e); back != nil {
		return Inversion{Edge: e, Back: back}
	}
	return Inversion{}
}

func (g *Graph) arcs() (arcs []*arc) {
	index := map[[2]summary.Node]*arc{}
	for i, e := range slices.Concat(g.Imported, g.Own) {
		if e.Implied {
			continue
		}
		key := [2]summary.Node{e.From.Node, e.To.Node}
		if index[key] == nil {
			index[key] = &arc{from: key[0], to: key[1]}
			arcs = append(arcs, index[key])
		}
		index[key].add(e, i < len(g.Imported))
	}
	for _, a := range arcs {
		g.applyDeclarations(a)
		a.weight, a.depth = a.places(), a.fewestCalls()
	}
	return arcs
}

// add keeps the edges of InOrder ahead of the others.
func (a *arc) add(e *summary.Edge, fromImport bool) {
	if e.Ordered {
		a.edges, a.rank = slices.Insert(a.edges, 0, e), ordered
		return
	}
	if a.edges = append(a.edges, e); fromImport {
		a.rank = max(a.rank, imported)
	}
}

func (g *Graph) applyDeclarations(a *arc) {
	switch {
	case g.Declared.Allows(a.from.Class, a.to.Class):
		a.rank = declared
	case g.Declared.Allows(a.to.Class, a.from.Class):
		a.rank = forbidden
	}
}

// compareArcs puts the better attested first, and of two equals the earlier in
// the source.
func compareArcs(a, b *arc) int {
	return cmp.Or(
		cmp.Compare(b.rank, a.rank),
		cmp.Compare(b.weight, a.weight),
		cmp.Compare(a.depth, b.depth),
		summary.ComparePositions(a.edges[0].To.Trace.Site.Position, b.edges[0].To.Trace.Site.Position),
	)
}

// maxInSight is the longest chain that shows what order its author meant.
const maxInSight = 4

// places counts the distinct places at which the inner lock is taken and those
// at which the outer is, and gives the smaller: one slip with many callers
// remains one slip.
func (a *arc) places() int {
	outer, inner := map[token.Position]bool{}, map[token.Position]bool{}
	for _, e := range a.edges {
		if e.To.Trace.Len() <= maxInSight {
			outer[e.From.Trace.Last().Position], inner[e.To.Trace.Last().Position] = true, true
		}
	}
	return 1 + min(len(outer), len(inner))
}

// fewestCalls is the fewest calls between the two locks. A nesting that its author
// could see is more likely meant than one that hides behind calls.
func (a *arc) fewestCalls() int {
	return slices.MinFunc(a.edges, func(x, y *summary.Edge) int { return x.To.Trace.Len() - y.To.Trace.Len() }).To.Trace.Len()
}
