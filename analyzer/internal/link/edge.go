package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An edgeKey is equal for edges that say the same about the same place.
type edgeKey struct {
	from, to endKey
	held     token.Position
	ordered  bool
	likely   bool
}

type endKey struct {
	node record.Node
	mode summary.Mode
	role ident.Role
}

func keyOf(e *record.Edge, held *summary.Trace) edgeKey {
	return edgeKey{
		endKey{e.From.Node, e.From.Mode, e.From.Role}, endKey{e.To.Node, e.To.Mode, e.To.Role},
		held.Site.Position, e.Ordered, e.Assumes.Likely(),
	}
}

// known reports whether the layer, or the one in which the outer lock is taken,
// has such an edge already.
func (l *linker) known(key edgeKey, held *summary.Site) bool {
	id := record.LayerOf(held)
	if i := slices.IndexFunc(l.prog.View, func(m *record.Layer) bool { return m.LayerID == id }); i >= 0 && !l.loaded[id] {
		l.loaded[id] = true
		for _, e := range l.prog.View[i].Edges.Get() {
			l.imported[keyOf(e, e.From.Trace)] = true
		}
	}
	return l.edges[key] != nil || l.imported[key]
}

// drawn is the longest chain of an edge that other edges imply. Such an edge
// closes no cycle of its own, and is only there to be drawn.
const drawn = 6

func (l *linker) edge(at origin, p *pair) {
	e := record.Edge{
		From:    record.End{Node: record.Node{Class: p.from}, Mode: p.held.Mode, Role: l.prog.Role(p.held.Path)},
		To:      record.End{Node: record.Node{Class: p.to}, Mode: p.take.Mode, Role: l.prog.Role(p.take.Target.Path)},
		Ordered: p.take.Ordered,
		Implied: p.take.Nested && p.held.Own && p.from != p.to,
		Via:     p.via, Assumes: l.byClass(p),
	}
	if e.Implied && p.take.Trace.Len() > drawn || p.from == p.to && !l.tellApart(p, &e) {
		return
	}
	e.From.Trace, e.To.Trace, e.Gates = p.held.Trace, p.take.Trace, l.gatesOf(at, p)
	if held, _ := p.local(); held == p.held.Trace {
		l.add(&e)
	} else {
		l.lent = append(l.lent, lentEdge{e, held})
	}
}

// byClass returns what a pair rests on once it is matched with others by class.
func (l *linker) byClass(p *pair) assume.Set {
	assumes := p.assumes()
	if assumes&assume.AnyCallback != 0 {
		assumes = assumes&^assume.AnyCallback | l.prog.Assume(assume.CallbackOfClass)
	}
	if p.take.Mode == summary.Once {
		assumes |= l.prog.Assume(assume.OnceRunning)
	}
	if p.from == p.to {
		return assumes
	}
	if p.site != nil && !p.take.Async && (p.inNewObject(p.held.Path) || p.inNewObject(p.take.Target.Path)) {
		assumes |= l.prog.Assume(assume.SharedNew)
	}
	return assumes &^ assume.OfInstances
}

// A lentEdge is one whose outer lock is held by a callee.
type lentEdge struct {
	record.Edge
	inCallee *summary.Trace
}

// addLent adds the edges that only a caller could know of: it names the locks,
// or passes the function that takes the second.
func (l *linker) addLent() {
	for i := range l.lent {
		e := &l.lent[i]
		if !l.known(keyOf(&e.Edge, e.inCallee), e.inCallee.Site) {
			l.add(&e.Edge)
		}
	}
}

func (l *linker) add(e *record.Edge) {
	key := keyOf(e, e.From.Trace)
	switch old := l.edges[key]; {
	case old == nil && e.Via != nil && l.known(key, e.From.Trace.Site):
	case old == nil:
		l.edges[key] = new(*e)
		l.Edges = append(l.Edges, l.edges[key])
	case old.Implied && !e.Implied:
		*old = *e
	case old.Implied == e.Implied:
		gates := common(old.Gates, e.Gates)
		if len(e.Gates) < len(old.Gates) || len(e.Gates) == len(old.Gates) && e.To.Trace.Plainer(old.To.Trace) {
			*old = *e
		}
		old.Gates = gates
	}
}

// gatesOf returns the gates of a pair. Among them are the other locks that are or
// may be held whenever it is taken.
func (l *linker) gatesOf(at origin, p *pair) []record.Gate {
	gates := l.gates.of(p.take.Held)
	if at.site != nil && !p.take.Async {
		gates = append(gates, l.gates.around(at.site, at.context, p.take.Released)...)
	}
	gates = slices.DeleteFunc(gates, func(g record.Gate) bool { return g.Class == p.from || g.Class == p.to })
	for _, h := range p.take.Held {
		// A struct that is embedded in two types has one class, but these are other instances.
		if role := l.prog.Role(h.Path); p.from == p.to && role.Excludes(l.prog.Role(p.held.Path)) && role.Excludes(l.prog.Role(p.take.Target.Path)) {
			gates = append(gates, l.gates.of([]summary.Hold{h})...)
		}
	}
	// Nobody waits for a Once that is entered under a mutex of its own object.
	beside := func(mutex summary.Hold, once summary.Lock) bool {
		return once.Mode == summary.Once && mutex.Mode == summary.Write && mutex.Path.Object().Same(once.Path.Object())
	}
	if beside(p.held, p.take.Lock()) {
		gates = append(gates, record.Gate{Class: p.from, Once: p.to})
	} else if slices.ContainsFunc(p.take.Held, func(h summary.Hold) bool { return beside(h, p.held.Lock) && l.prog.Class(h.Path) == p.to }) {
		gates = append(gates, record.Gate{Class: p.to, Once: p.from})
	}
	return gates
}
