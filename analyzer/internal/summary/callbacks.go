package summary

import "github.com/lockgraph/lockgraph/analyzer/internal/ident"

// Callbacks returns the part of u that matters to callers who can never take its
// locks themselves: which of their arguments its functions call, return and keep.
func (u *Unit) Callbacks() *Unit {
	pruned := NewUnit(u.Path, u.Std)
	pruned.Flows, pruned.Types, pruned.Classes = u.Flows, u.Types, u.Classes
	for id, s := range u.Summaries {
		if effects := callbacks(s.Effects); len(effects) > 0 {
			pruned.Summaries[id] = &Summary{Effects: effects, Outcomes: []Outcome{{}}}
		}
	}
	return pruned
}

func callbacks(effects []Effect) (calls []Effect) {
	for _, e := range effects {
		if p := e.Target.Path; e.Op == Invoke && p.Kind() == ident.Param && p.Depth() == 0 {
			e.Held, e.Released, e.Nested = nil, nil, false
			calls = append(calls, e)
		}
	}
	return calls
}
