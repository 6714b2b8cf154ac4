package track

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// addOrder adds the order graph, but for edges out of locks that are handed off.
func (p *snapshot) addOrder() {
	edges, omitted := order.sample()
	for i := range edges {
		p.Edges = append(p.Edges, p.edge(&edges[i]))
	}
	slices.SortStableFunc(p.Edges, func(a, b graph.Edge) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	if omitted > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("the order graph leaves out %d edges that lie on no cycle, and repeat the call sites of others", omitted))
	}
}

// maxAlike bounds a snapshot's edges with one pair of stacks, so that its size
// follows the program's code, not its data. Those that could lie on a cycle, or
// that lead to a named lock from another, are all kept.
const maxAlike = 2 * popular

// An orderSample is a copy of the order graph, being made.
type orderSample struct {
	edges   []edgeSample
	alike   index[int]
	omitted int
}

//go:norace
func (o *orderGraph) sample() (edges []edgeSample, omitted int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := orderSample{omitted: o.deferred}
	for _, e := range o.pairs.values() {
		for ; e != nil; e = e.sibling {
			if !o.void(e.from.node, e.fromStack) {
				s.add(e)
			}
		}
	}
	for _, e := range o.examples.values() {
		from := e.from.node
		if !o.void(from, e.fromStack) && (o.archiving || !from.dead) && o.pairs.get(key{e.from.id, e.to.id}) == nil {
			s.edges = append(s.edges, *e)
		}
	}
	return s.edges, s.omitted
}

//go:norace
func (s *orderSample) add(e *edge) {
	count := s.alike.get(e.sites())
	if count == nil {
		count = new(int)
		s.alike.add(e.sites(), count)
	}
	if *count++; *count <= maxAlike || e.mayBeOnCycle() || len(e.from.node.name) > 0 && len(e.to.node.name) > 0 {
		s.edges = append(s.edges, e.sample())
	} else {
		s.omitted++
	}
}
