package join

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// possibleEdges returns the source's edges, in its order, marking those that ran.
func (j *joiner) possibleEdges() []graph.Edge {
	var edges []graph.Edge
	for _, e := range j.source.edges {
		edges = append(edges, graph.Edge{
			From: j.nodes.id(key{class: e.From}), To: j.nodes.id(key{class: e.To}),
			FromMode: mode(e.FromShared), ToMode: mode(e.ToShared),
			FromStack: stackOf(e.Held), ToStack: stackOf(e.Taken),
			InOrder: e.InOrder, Origin: graph.Possible,
		})
	}
	for _, s := range j.sightings {
		for _, i := range s.matches {
			if e := j.source.edges[i]; slices.Contains(s.from.classes, e.From) && slices.Contains(s.to.classes, e.To) {
				edges[i].Origin = graph.Exercised
			}
		}
	}
	return edges
}

func mode(shared bool) graph.Mode {
	if shared {
		return graph.Shared
	}
	return graph.Exclusive
}

// unmatchedEdges returns the edges that only runs know, each place once. With
// source, it sets aside those that other packages make, and those into the
// standard library's own locks, which any call of it may take.
func (j *joiner) unmatchedEdges(withSource bool) (edges, aside []graph.Edge) {
	listed := map[place]bool{}
	for _, s := range j.sightings {
		e := s.through(j.nodes.byClass)
		if len(s.matches) > 0 || listed[placeOf(e)] {
			continue
		}
		listed[placeOf(e)], e.Gates = true, nil
		if withSource {
			e.Origin = graph.Unexpected
		}
		if !withSource || j.source.owns(e) && !j.source.isStandard(e.ToStack.Site()) {
			edges = append(edges, e)
		} else {
			aside = append(aside, e)
		}
	}
	return edges, aside
}

// restore adds the edges that were set aside but lie on a reported cycle, and counts the rest.
func (j *joiner) restore(aside []graph.Edge) {
	onCycle, left := map[place]bool{}, 0
	for _, r := range j.out.Reports {
		for _, e := range r.Edges {
			onCycle[placeOf(e)] = true
		}
	}
	for _, e := range aside {
		if onCycle[placeOf(e)] {
			j.out.Edges = append(j.out.Edges, e)
		} else {
			left++
		}
	}
	if left > 0 {
		j.note("observed edges that start outside the named packages, or end in the standard library, are left out: %d", left)
	}
}

// through returns the sighting as an edge between the nodes of a view.
func (s sighting) through(node view) graph.Edge {
	e := s.Edge
	e.From, e.To, e.Gates, e.Goroutine, e.Origin = node(s.from), node(s.to), nil, 0, graph.Observed
	for _, gate := range s.gates {
		e.Gates = append(e.Gates, node(gate))
	}
	return e
}

// A place is an edge between two nodes as one piece of code makes it.
type place struct {
	from, to graph.LockID
	code
}

// code is the calls that make an edge, whatever locks they get.
type code struct{ held, via, taken site }

func placeOf(e graph.Edge) place {
	return place{e.From, e.To, code{portable(e.FromStack.Site()), portable(e.Site()), portable(e.ToStack.Site())}}
}

// A variant is a place with all that decides whether it can deadlock.
type variant struct {
	place
	gates string
}

func variantOf(e graph.Edge) variant {
	return variant{placeOf(e), fmt.Sprint(slices.Sorted(slices.Values(e.Gates)))}
}
