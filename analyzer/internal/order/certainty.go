package order

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Inversions returns the edges without which the graph has no cycle that can block.
//
// The likely edges are judged first and alone, so that no guess hides a cycle of
// theirs. A cycle that only the second round finds is possible at most.
func (g *Graph) Inversions() []Inversion {
	guess := func(e *record.Edge) bool { return !e.Assumes.Likely() }
	likely := *g
	likely.Imported, likely.Own = without(slices.Concat(g.Imported, g.Disputed), guess), without(g.Own, guess)
	found, blamed := likely.inversions(true), map[*record.Edge]bool{}
	for i, inversion := range found {
		found[i].Assumes, blamed[inversion.Edge] = g.assumes(inversion), true
	}
	found = slices.DeleteFunc(found, func(i Inversion) bool { return !i.Assumes.Likely() && slices.Contains(g.Disputed, i.Edge) })
	if !slices.ContainsFunc(slices.Concat(g.Imported, g.Own), func(e *record.Edge) bool { return guess(e) || timed(e) }) {
		return found
	}
	rest := *g
	rest.Imported, rest.Own = without(g.Imported, func(e *record.Edge) bool { return blamed[e] }), without(g.Own, func(e *record.Edge) bool { return blamed[e] })
	for _, inversion := range rest.inversions(false) {
		if inversion.Assumes = g.assumes(inversion); inversion.Assumes.Likely() {
			inversion.Assumes |= assume.Overlap
		}
		found = append(found, inversion)
	}
	return found
}

func without(edges []*record.Edge, drop func(*record.Edge) bool) []*record.Edge {
	return slices.DeleteFunc(slices.Clone(edges), drop)
}

func timed(e *record.Edge) bool {
	return slices.ContainsFunc(e.Gates, func(g record.Gate) bool { return g.Kind.Timing() })
}

// assumes returns what an inversion rests on.
func (g *Graph) assumes(inversion Inversion) assume.Set {
	assumes := inversion.Edge.Assumes
	if len(inversion.Declared) > 0 {
		return assumes
	}
	ring := append([]*record.Edge{inversion.Edge}, inversion.Back...)
	for i, e := range ring {
		next := ring[(i+1)%len(ring)]
		if assumes |= e.Assumes; e.To.Mode == summary.Read && next.From.Mode == summary.Read {
			_, writer := g.Written(e.To.Class)
			assumes |= writer
		}
		if byOuter(e.To.Role, next.From.Role) || byOuter(next.From.Role, e.To.Role) {
			assumes |= assume.SameOuter
		}
		if e != next && byState(e, next) {
			assumes |= assume.EitherState
		}
	}
	return assumes
}

// byState reports whether the holder goes on only in a state that the taker puts
// the object in, under the lock at which the two meet.
func byState(taker, holder *record.Edge) bool {
	sets := taker.To.Trace.Last.Sets
	return holder.To.Trace.Site.When.Any(func(c *summary.Condition) bool { return slices.Contains(sets, c.Setting) })
}

// byOuter reports whether one end of two that meet is embedded in some type, while
// the other is reached through a field that may lead into any.
func byOuter(a, b ident.Role) bool {
	return a.Embedded && a.Sole && !b.Class.IsZero() && b.Class != a.Class
}
