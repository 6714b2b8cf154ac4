package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An edgeKey is equal for edges that say the same about the same place.
type edgeKey struct {
	from, to endKey
	held     token.Position
	ordered  bool
}

type endKey struct {
	node summary.Node
	mode summary.Mode
	role ident.Role
}

func keyOf(e *summary.Edge, held *summary.Trace) edgeKey {
	return edgeKey{
		endKey{e.From.Node, e.From.Mode, e.From.Role}, endKey{e.To.Node, e.To.Mode, e.To.Role},
		held.Site.Position, e.Ordered,
	}
}

func importedEdges(world *summary.World) map[edgeKey]*Edge {
	known := map[edgeKey]*Edge{}
	for _, u := range world.Units {
		for i := range u.Edges {
			known[keyOf(&u.Edges[i], u.Edges[i].From.Trace)] = nil
		}
	}
	return known
}

// maxImplied is the longest chain of an edge that other edges imply. Such an
// edge closes no cycle of its own, and is only there to be drawn.
const maxImplied = 6

func (l *linker) edge(at origin, p *Pair) {
	e := summary.Edge{
		From:    summary.End{Node: summary.Node{Class: p.From}, Mode: p.Held.Mode, Role: l.world.Role(p.Held.Path)},
		To:      summary.End{Node: summary.Node{Class: p.To}, Mode: p.Take.Mode, Role: l.world.Role(p.Take.Target.Path)},
		Ordered: p.Take.Ordered,
		Implied: p.Take.Nested && p.Held.Own && p.From != p.To,
	}
	if e.Implied && p.Take.Trace.Len() > maxImplied || p.From == p.To && !l.tellApart(p, &e) {
		return
	}
	e.From.Trace, e.To.Trace, e.Gates = p.Held.Trace, p.Take.Trace, l.gatesOf(at, p)
	if held, _ := p.local(); held == p.Held.Trace {
		l.add(keyOf(&e, held), &e, p.Via)
	} else {
		l.lent = append(l.lent, lentEdge{Edge{e, p.Via}, keyOf(&e, held)})
	}
}

// A lentEdge is one whose outer lock is held by a callee.
type lentEdge struct {
	Edge
	inCallee edgeKey
}

// addLent adds the edges that only a caller could know of: it names the locks,
// or passes the function that takes the second.
func (l *linker) addLent() {
	for i := range l.lent {
		e := &l.lent[i]
		if _, known := l.edges[e.inCallee]; !known {
			l.add(keyOf(&e.Edge.Edge, e.From.Trace), &e.Edge.Edge, e.Via)
		}
	}
}

func (l *linker) add(key edgeKey, e *summary.Edge, via *summary.Site) {
	old, seen := l.edges[key]
	switch {
	case !seen:
		l.edges[key] = &Edge{*e, via}
		l.Edges = append(l.Edges, l.edges[key])
	case old == nil:
	case old.Implied && !e.Implied:
		*old = Edge{*e, via}
	case old.Implied == e.Implied:
		gates := common(old.Gates, e.Gates)
		if len(e.Gates) < len(old.Gates) || len(e.Gates) == len(old.Gates) && e.To.Trace.Plainer(old.To.Trace) {
			*old = Edge{*e, via}
		}
		old.Gates = gates
	}
}

// gatesOf returns the other locks that are held whenever the pair is taken.
func (l *linker) gatesOf(at origin, p *Pair) []summary.Gate {
	gates := l.gates.of(p.Take.Held)
	if at.site != nil && !p.Take.Async {
		gates = append(gates, l.gates.onEntry(at.site.Func, slices.Concat(at.released, p.Take.Released))...)
	}
	return slices.DeleteFunc(gates, func(g summary.Gate) bool { return g.Class == p.From || g.Class == p.To })
}
