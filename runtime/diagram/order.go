package diagram

import (
	"fmt"
	"slices"

	"github.com/emicklei/dot"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// order draws an order graph.
type order struct {
	g     *dot.Graph
	locks graph.LockIndex
	nodes map[graph.LockID]dot.Node
}

func drawOrder(g *dot.Graph, s graph.Snapshot, nestings []graph.Nesting) {
	o := order{g, s.Index(), map[graph.LockID]dot.Node{}}
	for _, n := range nestings {
		o.nesting(n)
	}
	if slices.ContainsFunc(nestings, func(n graph.Nesting) bool { return n.Origin == graph.Exercised || n.Origin == graph.Unexpected }) {
		caption(g, "green: exercised    grey: possible only    purple, dashed: unknown to the analyzer    red: cycle")
	}
}

func (o order) nesting(n graph.Nesting) {
	from, to := o.lock(n.From), o.lock(n.To)
	e := o.g.Edge(from, to).Attr("label", label(site(n.Site())))
	switch {
	case n.Origin == graph.Exercised:
		e.Attrs("color", green, "penwidth", "2")
	case n.Origin == graph.Unexpected:
		e.Attrs("color", purple, "fontcolor", purple, "style", "dashed")
	case n.InOrder:
		e.Attrs("label", label("InOrder", site(n.Site())), "style", "dotted")
	}
	if n.OnCycle {
		alarm.edge(e)
		alarm.node(from)
		alarm.node(to)
	}
}

func (o order) lock(id graph.LockID) dot.Node {
	if _, drawn := o.nodes[id]; !drawn {
		l, parent := o.locks.Get(id), o.g
		if l.Package != "" {
			parent = cluster(o.g, "package "+l.Package, l.Package)
		}
		o.nodes[id] = drawLock(parent, fmt.Sprint("lock ", id), l.String())
	}
	return o.nodes[id]
}
