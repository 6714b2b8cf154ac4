package join

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A finder reports each cycle once, from the best evidence for it.
type finder struct {
	*joiner
	withSource bool
	// shown and linked hold the code, and the pairs of nodes, of the cycles so far.
	shown  map[code]bool
	linked map[pair]bool
}

func (j *joiner) findCycles(possible []graph.Edge, withSource bool) {
	f := finder{j, withSource, map[code]bool{}, map[pair]bool{}}
	for _, c := range j.seenAlone {
		f.inOneRun(c)
	}
	f.acrossRuns(j.nodes.byClass)
	f.acrossRuns(j.nodes.byName)
	f.inSource(possible)
	f.withUnexpected()
}

func (f finder) report(r graph.Report) {
	r.Locks = nil
	for _, e := range r.Edges {
		f.shown[placeOf(e).code], f.linked[pairOf(e)] = true, true
		if l := f.nodes.get(e.From); !slices.Contains(r.Locks, l) {
			r.Locks = append(r.Locks, l)
		}
	}
	f.out.Reports = append(f.out.Reports, r)
}

func (f finder) unshown(e graph.Edge) bool { return !f.shown[placeOf(e).code] }

// inOneRun reports a cycle that one run found by itself.
func (f finder) inOneRun(c seenCycle) {
	r, writers := c.report, slices.Clone(c.report.Writers)
	r.Edges = nil
	for _, s := range c.sightings {
		r.Edges = append(r.Edges, s.through(f.nodes.byClass))
		for i, w := range r.Writers {
			if w.Lock == s.From {
				writers[i].Lock = f.nodes.byClass(s.from)
			}
		}
	}
	if r.Writers = writers; slices.ContainsFunc(r.Edges, f.unshown) {
		f.report(r)
	}
}

// acrossRuns reports the cycles that close only once instances are joined.
// They are only likely: the instances of two classes may keep an order.
func (f finder) acrossRuns(node view) {
	var edges []graph.Edge
	runs := map[variant]string{}
	for _, s := range f.sightings {
		if e := s.through(node); runs[variantOf(e)] == "" {
			runs[variantOf(e)] = s.run
			edges = append(edges, e)
		}
	}
	order := graph.NewOrder(f.nodes.locks, edges)
	for _, e := range edges {
		if e.From != e.To && f.linked[pairOf(e)] {
			f.shown[placeOf(e).code] = true // another place of a cycle already reported
		}
		if e.InOrder || !f.unshown(e) || f.withSource && !f.source.owns(e) {
			continue
		}
		if cycle := order.Cycle(e); cycle != nil {
			notes := []string{"no single process saw this cycle: it closes between locks of the same classes"}
			for _, e := range cycle {
				notes = append(notes, fmt.Sprintf("%s -> %s ran in %s", f.nodes.get(e.From), f.nodes.get(e.To), runs[variantOf(e)]))
			}
			f.report(graph.Report{Kind: graph.Cycle, Edges: cycle, Likely: true, Notes: notes})
		}
	}
}

// inSource reports the cycles that the analyzer found, which knows about
// gates, writers and instances what the edges do not show.
func (f finder) inSource(possible []graph.Edge) {
	var edges []graph.Edge
	for i, e := range possible {
		if f.source.edges[i].InCycle {
			edges = append(edges, e)
		}
	}
	locks := slices.Clone(f.nodes.locks)
	for i := range locks {
		locks[i].Written = true
	}
	order := graph.NewOrder(locks, edges)
	for _, e := range edges {
		cycle := order.Cycle(e)
		if e.From == e.To {
			cycle = []graph.Edge{e}
		}
		if cycle != nil && !f.linked[pairOf(e)] {
			f.report(graph.Report{Kind: graph.Cycle, Edges: cycle, Notes: []string{"found in the source; 'lockgraph check' says more"}})
		}
	}
}

// withUnexpected reports the cycles that an edge unknown to the analyzer closes
// with edges that did not run. Their gates are unknown, so it must have none.
func (f finder) withUnexpected() {
	order, tried := graph.NewOrder(f.nodes.locks, f.out.Edges), map[place]bool{}
	for _, s := range f.sightings {
		e := s.through(f.nodes.byClass)
		if len(s.matches) > 0 || len(e.Gates) > 0 || !f.source.owns(e) || f.linked[pairOf(e)] || tried[placeOf(e)] {
			continue
		}
		tried[placeOf(e)] = true
		if cycle := order.Cycle(e); slices.ContainsFunc(cycle, func(e graph.Edge) bool { return e.Origin == graph.Possible }) {
			note := fmt.Sprintf("the analyzer does not know the first edge, which ran in %s; the source allows the rest", s.run)
			f.report(graph.Report{Kind: graph.Cycle, Edges: cycle, Likely: true, Notes: []string{note}})
		}
	}
}

// A pair is the two ends of an edge.
type pair struct{ from, to graph.LockID }

func pairOf(e graph.Edge) pair { return pair{e.From, e.To} }
