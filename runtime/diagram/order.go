package diagram

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// order draws an order graph.
type order struct {
	g     *digraph
	locks graph.LockIndex
	nodes map[graph.LockID]node
}

func drawOrder(g *digraph, s graph.Snapshot, nestings []graph.Nesting) {
	o := order{g, s.Index(), map[graph.LockID]node{}}
	for _, n := range nestings {
		o.nesting(n)
	}
	if slices.ContainsFunc(nestings, func(n graph.Nesting) bool { return n.Origin == graph.Exercised || n.Origin == graph.Unexpected }) {
		caption(g, "green: exercised    grey: possible only    purple, dashed: unknown to the analyzer    red: cycle")
	}
}

func (o order) nesting(n graph.Nesting) {
	from, to := o.lock(n.From), o.lock(n.To)
	e := o.g.edge(from, to, label(site(n.Site())))
	switch {
	case n.Origin == graph.Exercised:
		e.set("color", green, "penwidth", "2")
	case n.Origin == graph.Unexpected:
		e.set("color", purple, "fontcolor", purple, "style", "dashed")
	case n.InOrder:
		e.set("label", label("InOrder", site(n.Site())), "style", "dotted")
	}
	if n.OnCycle {
		alarm.edge(e)
		alarm.node(from)
		alarm.node(to)
	}
}

func (o order) lock(id graph.LockID) node {
	if _, drawn := o.nodes[id]; !drawn {
		l, parent := o.locks.Get(id), o.g
		if l.Package != "" {
			parent = cluster(o.g, "package "+l.Package, l.Package)
		}
		o.nodes[id] = drawLock(parent, fmt.Sprint("lock ", id), l.String())
	}
	return o.nodes[id]
}
