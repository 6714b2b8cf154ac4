// Package order finds the edges of a lock-order graph that go against the rest.
//
// Edges join a graph without cycles one arc at a time, the best attested
// first. An edge that would close a cycle is an inversion and stays out, so a
// component of many cycles comes down to the few places that cause it.
//
// If three places take A and then B, and one takes B and then A, the arc from A
// to B weighs more and is accepted first. The one edge from B to A is the
// inversion, and the plainest edge from A to B is its way back.
package order

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Graph is a set of edges to judge.
type Graph struct {
	Imported []*record.Edge // those that are no inversion where they come from
	Disputed []*record.Edge // imported too, but possible inversions there
	Own      []*record.Edge
	Declared *Declared

	// Written reports whether something may lock the class exclusively, and
	// what that assumes.
	Written func(ident.Class) (bool, assume.Set)
}

// An Inversion is an edge that goes against other edges, against declarations,
// or both.
type Inversion struct {
	Edge     *record.Edge
	Back     []*record.Edge // lead from Edge.To to Edge.From
	Declared []record.Order // put Edge.To first
	Assumes  assume.Set
}

// An arc is all the edges from one node to another.
type arc struct {
	from, to      record.Node
	edges         []*record.Edge
	rank          rank
	weight, depth int
	guessed       int // 1 if none of its edges is likely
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

// Suspects returns a test for the edges that may be inversions, or lie on a cycle
// with one. All others can be left out of a [Graph].
func Suspects(edges []*record.Edge, declared *Declared) func(*record.Edge) bool {
	g := Graph{Own: edges, Declared: declared}
	suspect := map[[2]record.Node]bool{}
	for _, a := range g.suspects() {
		suspect[[2]record.Node{a.from, a.to}] = true
	}
	return func(e *record.Edge) bool {
		return declared.counts(e) && (e.From.Class == e.To.Class && declared.Allows(e.To.Class, e.To.Class) || suspect[[2]record.Node{e.From.Node, e.To.Node}])
	}
}

func (g *Graph) suspects() []*arc {
	arcs := g.arcs()
	component := components(arcs)
	return slices.DeleteFunc(arcs, func(a *arc) bool {
		return a.rank != forbidden && (component[a.from] == 0 || component[a.from] != component[a.to])
	})
}

func (g *Graph) inversions(timing bool) []Inversion {
	arcs := g.suspects()
	for _, a := range arcs {
		a.weight, a.depth = a.places(), a.fewestCalls()
		if !slices.ContainsFunc(a.edges, func(e *record.Edge) bool { return e.Assumes.Likely() }) {
			a.guessed = 1
		}
	}
	slices.SortStableFunc(arcs, compareArcs)

	newSearch := g.searches(arcs, timing)
	best := g.blame(arcs, newSearch())
	for _, suspect := range best.suspects() {
		// Accepted early, one inversion makes all the code that it contradicts look wrong.
		demoted := append(slices.DeleteFunc(slices.Clone(best.order), func(a *arc) bool { return a == suspect }), suspect)
		if other := g.blame(demoted, newSearch()); other.cost < best.cost {
			best = other
		}
	}
	return best.inversions
}

func (g *Graph) judge(accepted *search, a *arc, e *record.Edge) Inversion {
	if a.rank == forbidden && !e.Ordered {
		return Inversion{Edge: e, Back: accepted.back(e), Declared: g.Declared.Forbids(a.from.Class, a.to.Class)}
	}
	if back := accepted.back(e); back != nil {
		return Inversion{Edge: e, Back: back}
	}
	return Inversion{}
}

func (g *Graph) arcs() (arcs []*arc) {
	index := map[[2]record.Node]*arc{}
	for i, e := range slices.Concat(g.Imported, g.Own) {
		if !g.Declared.counts(e) || e.From.Class == e.To.Class && g.Declared.Allows(e.From.Class, e.To.Class) {
			continue
		}
		key := [2]record.Node{e.From.Node, e.To.Node}
		if index[key] == nil {
			index[key] = &arc{from: key[0], to: key[1]}
			arcs = append(arcs, index[key])
		}
		index[key].add(e, i < len(g.Imported))
	}
	for _, a := range arcs {
		g.applyDeclarations(a)
	}
	return arcs
}

// add keeps the edges of InOrder ahead of the others.
func (a *arc) add(e *record.Edge, fromImport bool) {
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
	case g.Declared.Forbids(a.from.Class, a.to.Class) != nil:
		a.rank = forbidden
	}
}

// compareArcs puts the better attested first, and of two equals the earlier in
// the source.
func compareArcs(a, b *arc) int {
	return cmp.Or(
		cmp.Compare(a.guessed, b.guessed),
		cmp.Compare(b.rank, a.rank),
		cmp.Compare(b.weight, a.weight),
		cmp.Compare(a.depth, b.depth),
		summary.ComparePositions(a.edges[0].To.Trace.Site.Position, b.edges[0].To.Trace.Site.Position),
	)
}

// inSight is the longest chain that shows what order its author meant.
const inSight = 4

// places counts the distinct places at which the inner lock is taken and those
// at which the outer is, and gives the smaller: one inversion with many callers
// remains one inversion.
func (a *arc) places() int {
	outer, inner := map[token.Position]bool{}, map[token.Position]bool{}
	for _, e := range a.edges {
		if e.To.Trace.Len() <= inSight {
			outer[e.From.Trace.Last.Position], inner[e.To.Trace.Last.Position] = true, true
		}
	}
	return 1 + min(len(outer), len(inner))
}

// fewestCalls is the fewest calls between the two locks. A nesting that its author
// could see is more likely meant than one that hides behind calls.
func (a *arc) fewestCalls() int {
	return slices.MinFunc(a.edges, func(x, y *record.Edge) int { return x.To.Trace.Len() - y.To.Trace.Len() }).To.Trace.Len()
}
