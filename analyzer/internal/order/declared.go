package order

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

// Declared holds the orders that users wrote down, and what follows from them.
// The zero value declares nothing.
type Declared struct {
	after map[ident.Class][]record.Order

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
	if o.Before != o.After {
		if chain := d.Chain(o.After, o.Before); chain != nil {
			return chain
		}
	}
	if d.after == nil {
		d.after = map[ident.Class][]record.Order{}
	}
	d.after[o.Before] = append(d.after[o.Before], o)
	return nil
}

// Allows reports whether inner may be taken while outer is held.
func (d *Declared) Allows(outer, inner ident.Class) bool { return d.Chain(outer, inner) != nil }

// Chain returns the fewest declarations that put before ahead of after, or nil.
func (d *Declared) Chain(before, after ident.Class) []record.Order {
	if len(d.after[before]) == 0 {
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
