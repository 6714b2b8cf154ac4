package order

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Declared holds the orders that users wrote down, and what follows from them.
// The zero value declares nothing.
type Declared struct {
	after map[ident.Class][]summary.Order
}

// Add records o. If earlier declarations say the opposite, it records nothing
// and returns them.
func (d *Declared) Add(o summary.Order) (contradicted []summary.Order) {
	if o.Before != o.After {
		if chain := d.Chain(o.After, o.Before); chain != nil {
			return chain
		}
	}
	if d.after == nil {
		d.after = map[ident.Class][]summary.Order{}
	}
	d.after[o.Before] = append(d.after[o.Before], o)
	return nil
}

// Allows reports whether inner may be taken while outer is held.
func (d *Declared) Allows(outer, inner ident.Class) bool { return d.Chain(outer, inner) != nil }

// Chain returns the fewest declarations that put before ahead of after, or nil.
func (d *Declared) Chain(before, after ident.Class) []summary.Order {
	if len(d.after[before]) == 0 {
		return nil
	}
	reachedBy := map[ident.Class]summary.Order{}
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

func unwind(reachedBy map[ident.Class]summary.Order, start ident.Class, last summary.Order) []summary.Order {
	chain := []summary.Order{last}
	for last.Before != start {
		last = reachedBy[last.Before]
		chain = append(chain, last)
	}
	slices.Reverse(chain)
	return chain
}
