package order

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// Declared holds the orders that users wrote down, and what follows from them.
// The zero value declares nothing.
type Declared struct {
	after, before map[ident.Class][]record.Order // by their Before, and by their After
	leaves        map[ident.Class]record.Order

	// Contradictions are the declarations that were not added.
	Contradictions []Contradiction
}

// A Contradiction is a declaration that goes against earlier ones.
type Contradiction struct {
	record.Order
	Against []record.Order
}

// Declarations returns the orders that a layer sees.
func Declarations(l *record.Layer) *Declared {
	d := new(Declared)
	for _, seen := range l.View {
		for _, o := range seen.Orders {
			if against := d.Add(o); len(against) > 0 {
				d.Contradictions = append(d.Contradictions, Contradiction{o, against})
			}
		}
	}
	return d
}

// Add records o. If earlier declarations say the opposite, it records nothing
// and returns them.
func (d *Declared) Add(o record.Order) (contradicted []record.Order) {
	if d.after == nil {
		d.after, d.before, d.leaves = map[ident.Class][]record.Order{}, map[ident.Class][]record.Order{}, map[ident.Class]record.Order{}
	}
	if o.Leaf() {
		if under := d.after[o.After]; len(under) > 0 {
			return under[:1]
		}
		d.leaves[o.After] = o
	} else if contradicted = d.Forbids(o.Before, o.After); contradicted == nil {
		d.after[o.Before], d.before[o.After] = append(d.after[o.Before], o), append(d.before[o.After], o)
	}
	return contradicted
}

// Allows reports whether inner may be taken while outer is held.
func (d *Declared) Allows(outer, inner ident.Class) bool {
	return d.isLeaf(inner) && !d.isLeaf(outer) || d.chain(outer, inner) != nil
}

// Forbids returns the fewest declarations by which inner may not be taken while
// outer is held, or nil.
func (d *Declared) Forbids(outer, inner ident.Class) []record.Order {
	if d.isLeaf(outer) {
		return []record.Order{d.leaves[outer]}
	} else if outer == inner {
		return nil
	}
	return d.chain(inner, outer)
}

// counts reports whether an edge can be an inversion. One that others imply closes
// no cycle of its own, but it can break an order that none of them does.
func (d *Declared) counts(e *record.Edge) bool {
	return !e.Implied || !d.isLeaf(e.From.Class) && d.Forbids(e.From.Class, e.To.Class) != nil
}

// isLeaf reports whether nothing may be taken under the class.
func (d *Declared) isLeaf(class ident.Class) bool { return d.leaves[class].At != nil }

// Indirect reports whether outer comes before inner by way of a third class.
func (d *Declared) Indirect(outer, inner ident.Class) bool {
	return slices.ContainsFunc(d.after[outer], func(o record.Order) bool {
		return o.After != outer && o.After != inner && d.chain(o.After, inner) != nil
	})
}

// From returns the class, and all that are declared after it.
func (d *Declared) From(class ident.Class) []ident.Class { return closure(class, d.after) }

// UpTo returns the class, and all that are declared before it.
func (d *Declared) UpTo(class ident.Class) []ident.Class { return closure(class, d.before) }

func closure(start ident.Class, orders map[ident.Class][]record.Order) []ident.Class {
	classes, seen := []ident.Class{start}, map[ident.Class]bool{start: true}
	for i := 0; i < len(classes); i++ {
		for _, o := range orders[classes[i]] {
			for _, next := range []ident.Class{o.Before, o.After} {
				if !seen[next] {
					seen[next], classes = true, append(classes, next)
				}
			}
		}
	}
	return classes
}

// chain returns the fewest declarations that put before ahead of after, or nil.
func (d *Declared) chain(before, after ident.Class) []record.Order {
	if len(d.after[before]) == 0 || len(d.before[after]) == 0 {
		return nil
	}
	reachedBy := map[ident.Class]record.Order{}
	for queue := []ident.Class{before}; len(queue) > 0; queue = queue[1:] {
		for _, o := range d.after[queue[0]] {
			if _, seen := reachedBy[o.After]; seen {
				continue
			}
			reachedBy[o.After] = o
			if o.After == after {
				return unwind(reachedBy, before, o)
			}
			queue = append(queue, o.After)
		}
	}
	return nil
}

func unwind(reachedBy map[ident.Class]record.Order, start ident.Class, last record.Order) []record.Order {
	chain := []record.Order{last}
	for last.Before != start {
		last = reachedBy[last.Before]
		chain = append(chain, last)
	}
	slices.Reverse(chain)
	return chain
}
