package check

import (
	"go/token"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// An edgeID is equal for an edge in every variant of its package.
type edgeID struct {
	from, to    record.Node
	held, taken token.Position
}

func idOf(e *record.Edge) edgeID {
	return edgeID{e.From.Node, e.To.Node, e.From.Trace.Site.Position, e.To.Trace.Site.Position}
}

// A suspects holds, for some layers, the edges that may be inversions: those that
// lie on a cycle of any sort or go against a declaration.
type suspects map[record.LayerID][]*record.Edge

// inversions returns the edges that go against the order in which l sees locks
// taken, other than those that a layer below it finds.
//
// Records keep no verdicts, so those of the layers below are made again. That is
// cheap, since few edges are suspect.
func (c *checker) inversions(l *record.Layer) []order.Inversion {
	if verdict, made := c.verdicts[l]; made {
		return verdict
	}
	var all []*record.Edge
	for _, seen := range l.View {
		all = append(all, seen.Edges.Get()...)
	}
	isSuspect, found := order.Suspects(all, order.Declarations(l)), suspects{}
	for _, seen := range l.View {
		for _, e := range seen.Edges.Get() {
			if isSuspect(e) {
				found[seen.LayerID] = append(found[seen.LayerID], e)
			}
		}
	}
	return c.judge(l, found)
}

func (c *checker) judge(l *record.Layer, all suspects) []order.Inversion {
	verdict, made := c.verdicts[l]
	if !made && all.newIn(l) {
		graph := order.Graph{Own: all[l.LayerID], Declared: order.Declarations(l), Written: func(class ident.Class) (bool, assume.Set) { return written(l, class) }}
		var imported []*record.Edge
		likely := map[edgeID]bool{} // of each edge that is blamed below
		for _, below := range l.View[:len(l.View)-1] {
			for _, inversion := range c.judge(below, all) {
				likely[idOf(inversion.Edge)] = likely[idOf(inversion.Edge)] || inversion.Assumes.Likely()
			}
			imported = append(imported, all[below.LayerID]...)
		}
		for _, e := range imported {
			if surely, blamed := likely[idOf(e)]; !blamed {
				graph.Imported = append(graph.Imported, e)
			} else if !surely {
				graph.Disputed = append(graph.Disputed, e)
			}
		}
		verdict = graph.Inversions()
	}
	c.verdicts[l] = verdict
	return verdict
}

// newIn reports whether l is the first to see some suspects together, or with
// some declarations or writers.
func (all suspects) newIn(l *record.Layer) bool {
	var involved []record.LayerID
	for i := 0; i < len(l.View) && len(all) > 0; i++ {
		if seen := l.View[i]; len(all[seen.LayerID])+len(seen.Orders) > 0 || writesImported(seen) {
			involved = append(involved, seen.LayerID)
		}
	}
	return len(involved) > 0 && !l.SeenBelow(involved...)
}

// writesImported reports whether l locks a class of another layer exclusively.
func writesImported(l *record.Layer) bool {
	for class, use := range l.Classes {
		if use.Written && (class.Pkg != l.Path || l.Test) {
			return true
		}
	}
	return false
}
