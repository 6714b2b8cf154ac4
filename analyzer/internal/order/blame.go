package order

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// Other verdicts are tried as long as that is cheap. It decides which side of a
// cycle is blamed, never whether the cycle is found.
const (
	retrials    = 12
	retriedArcs = 6000 // in all retrials together
)

// A verdict is the outcome of accepting arcs in one order.
type verdict struct {
	order      []*arc
	inversions []Inversion
	cost       int                    // the weight of the arcs that are blamed
	against    map[[2]record.Node]int // for an accepted arc, the weight that it gets blamed
}

// blame accepts each edge that closes no cycle with those before it.
func (g *Graph) blame(arcs []*arc, accepted *search) *verdict {
	v := &verdict{order: arcs, against: map[[2]record.Node]int{}}
	for _, a := range arcs {
		before := len(v.inversions)
		for _, e := range a.edges {
			if inversion := g.judge(accepted, a, e); inversion.Edge != nil {
				v.inversions = append(v.inversions, inversion)
			} else {
				accepted.add(e)
			}
		}
		if len(v.inversions) > before {
			v.charge(a, v.inversions[before].Back)
		}
	}
	return v
}

func (v *verdict) charge(a *arc, back []*record.Edge) {
	v.cost += a.weight
	for _, e := range back {
		v.against[[2]record.Node{e.From.Node, e.To.Node}] += a.weight
	}
}

// suspects returns the accepted arcs that weigh less than those blamed for going against them, the
// worst first.
func (v *verdict) suspects() []*arc {
	excess := func(a *arc) int { return v.against[[2]record.Node{a.from, a.to}] - a.weight }
	arcs := slices.DeleteFunc(slices.Clone(v.order), func(a *arc) bool { return a.rank != observed || excess(a) <= 0 })
	slices.SortStableFunc(arcs, func(a, b *arc) int { return cmp.Compare(excess(b), excess(a)) })
	return arcs[:min(len(arcs), retrials, retriedArcs/max(len(v.order), 1))]
}
