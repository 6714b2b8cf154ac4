package join

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Timing knows when a program takes its edges.
type Timing struct{ shared, private *Source }

// NewTiming indexes the edges of some packages.
func NewTiming(roots []*analyzer.Record, program *stacks.Program) Timing {
	joined := analyzer.Join(roots, analyzer.Config{})
	return Timing{newSource(joined.Edges(), program), newSource(joined.PrivateEdges(), program)}
}

// KeptApart says why the edges of a cycle or reread are never all in progress at once, or returns "".
func (t Timing) KeptApart(edges []graph.Edge) string {
	possible := make([][]analyzer.Edge, len(edges))
	for i, e := range edges {
		if possible[i] = t.shared.possible(e); len(possible[i]) == 0 {
			possible[i] = t.private.possible(e)
		}
		if all(possible[i], analyzer.Edge.Unshared) {
			return fmt.Sprintf("the order at %s is taken in an object that is not shared yet", e.ToStack.Site().Short())
		}
	}
	for i, later := range possible {
		for j, earlier := range possible {
			if all(later, func(e analyzer.Edge) bool { return all(earlier, func(f analyzer.Edge) bool { return e.Join(f) != "" }) }) {
				return fmt.Sprintf("the order at %s is taken only after a wait for %s, which is signalled after the order at %s",
					edges[i].ToStack.Site().Short(), later[0].Join(earlier[0]), edges[j].ToStack.Site().Short())
			}
		}
	}
	return ""
}

func (s *Source) possible(e graph.Edge) (edges []analyzer.Edge) {
	e.FromStack, e.ToStack = s.localize(e.FromStack), s.localize(e.ToStack)
	for _, i := range s.matches(e) {
		edges = append(edges, s.edges[i])
	}
	return edges
}

// all is false of no edges: what the source does not show excuses nothing.
func all(edges []analyzer.Edge, is func(analyzer.Edge) bool) bool {
	return len(edges) > 0 && !slices.ContainsFunc(edges, func(e analyzer.Edge) bool { return !is(e) })
}
