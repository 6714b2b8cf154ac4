package check

import (
	"cmp"
	"go/token"
	"maps"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// An Order is a pair of locks that one package nests, and has not declared.
type Order struct {
	Package      string
	Test         bool // only its tests need it
	Outer, Inner Class
	Names        [2]string      // of the two, as a declaration in the package spells them
	Nesting      token.Position // the first place that needs it

	// Against is where the locks are taken the other way round, if they are. Then
	// the order must not be declared. With two locks of one class it may be Nesting.
	Against token.Position
}

// A precedence is a pair of classes, the outer first.
type precedence [2]ident.Class

func (p precedence) compare(q precedence) int { return cmp.Or(p[0].Compare(q[0]), p[1].Compare(q[1])) }

func (p precedence) order() record.Order { return record.Order{Before: p[0], After: p[1]} }

// A need is the pairs that unordered reports in one layer, each with its first place.
type need struct {
	*record.Layer
	pairs map[precedence]token.Position
}

// Orders returns the fewest declarations that quiet the likely findings of
// unordered, each for the package that has the finding. No known edge contradicts
// them, alone or together, except those that say so.
func (p *Program) Orders() (orders []Order) {
	needs := p.join.needs()
	against := p.join.contradicted(needs)
	planned := map[record.LayerID][]precedence{}
	for _, n := range needs {
		declared := order.Declarations(n.Layer)
		for _, seen := range n.View {
			for _, pair := range planned[seen.LayerID] {
				declared.Add(pair.order())
			}
		}
		var fit []precedence
		for _, pair := range slices.SortedFunc(maps.Keys(n.pairs), precedence.compare) {
			if at, bad := against[pair]; bad {
				orders = append(orders, n.order(pair, at))
			} else if !declared.Allows(pair[0], pair[1]) {
				fit = append(fit, pair)
			}
		}
		planned[n.LayerID] = reduced(fit, declared)
		for _, pair := range planned[n.LayerID] {
			orders = append(orders, n.order(pair, token.Position{}))
		}
	}
	return orders
}

func (n need) order(p precedence, against token.Position) Order {
	return Order{
		Package: n.Path, Test: n.Test, Outer: classOf(p[0]), Inner: classOf(p[1]),
		Names: [2]string{n.Declarable(p[0], n.Path), n.Declarable(p[1], n.Path)}, Nesting: n.pairs[p], Against: against,
	}
}

// needs returns those of each layer, after those of the layers that it sees.
func (j *join) needs() (needs []need) {
	pairs := map[record.LayerID]map[precedence]token.Position{}
	for _, f := range slices.Backward(j.program.Findings) {
		if id := record.LayerOf(f.at); f.Check == directive.Unordered && f.Certainty == Likely && len(f.Locks) == 2 {
			if pairs[id] == nil {
				pairs[id] = map[precedence]token.Position{}
			}
			pairs[id][precedence{f.Locks[0].ident(), f.Locks[1].ident()}] = f.Position
		}
	}
	for r := range j.roots() {
		for _, l := range r.Layers() {
			if pairs[l.LayerID] != nil {
				needs = append(needs, need{l, pairs[l.LayerID]})
			}
		}
	}
	slices.SortStableFunc(needs, func(a, b need) int { return len(a.View) - len(b.View) })
	return needs
}

// contradicted returns the pairs that cannot be declared, each with the place that
// stands in its way. Where two cannot both be, tests yield to other code.
func (j *join) contradicted(needs []need) map[precedence]token.Position {
	var layers []*record.Layer
	for _, r := range record.Postorder(slices.Collect(j.roots())) {
		if j.homes[r.Path] == r || !r.Std {
			layers = append(layers, r.Layers()...)
		}
	}
	known, declared := j.known(append(layers, j.Layer)), new(order.Declared)
	for _, l := range layers {
		for _, o := range l.Orders {
			declared.Add(o)
		}
	}
	against := map[precedence]token.Position{}
	for _, test := range []bool{false, true} {
		for _, n := range slices.DeleteFunc(slices.Clone(needs), func(n need) bool { return n.Test != test }) {
			for _, pair := range slices.SortedFunc(maps.Keys(n.pairs), precedence.compare) {
				if at := known.against(pair, declared); at != nil {
					against[pair] = at.Position
				} else {
					declared.Add(record.Order{Before: pair[0], After: pair[1], At: &summary.Site{Position: n.pairs[pair]}})
				}
			}
		}
	}
	return against
}

// knowledge is how some layers are likely to nest their locks.
type knowledge struct {
	under  map[ident.Class][]*record.Edge // by the outer lock
	blamed map[precedence]*record.Edge    // for a cycle
}

func (c *checker) known(layers []*record.Layer) *knowledge {
	k := &knowledge{map[ident.Class][]*record.Edge{}, map[precedence]*record.Edge{}}
	for _, l := range layers {
		for _, e := range l.Edges.Get() {
			if e.Assumes.Likely() && !e.Ordered && e.From.Class != e.To.Class {
				k.under[e.From.Class] = append(k.under[e.From.Class], e)
			}
		}
		for _, inversion := range c.inversions(l) {
			if e := inversion.Edge; inversion.Assumes.Likely() {
				k.blamed[precedence{e.From.Class, e.To.Class}] = append(inversion.Back, e)[0]
			}
		}
	}
	return k
}

// against returns a place that would break the order if the pair were added to
// it, or whose cycle that would hide or move; or else nil.
func (k *knowledge) against(p precedence, declared *order.Declared) *summary.Site {
	if e := k.blamed[p]; e != nil {
		return e.To.Trace.Site
	}
	if p[0] == p[1] {
		return nil
	}
	if chain := declared.Forbids(p[0], p[1]); chain != nil {
		return chain[0].At
	}
	earlier := declared.UpTo(p[0])
	for _, later := range declared.From(p[1]) {
		for _, e := range k.under[later] {
			if slices.Contains(earlier, e.To.Class) && declared.Forbids(later, e.To.Class) == nil {
				return e.To.Trace.Site
			}
		}
	}
	return nil
}

// reduced adds pairs to all, and returns those that do not follow from others.
func reduced(pairs []precedence, all *order.Declared) []precedence {
	for _, p := range pairs {
		all.Add(p.order())
	}
	return slices.DeleteFunc(pairs, func(p precedence) bool { return all.Indirect(p[0], p[1]) })
}
