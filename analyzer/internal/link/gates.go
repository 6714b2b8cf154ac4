package link

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// entryGates finds the locks that every caller of a function holds.
type entryGates struct {
	prog  *program.Program
	known map[*flow.Func][]record.Gate
}

func (g *entryGates) of(held []summary.Hold) (gates []record.Gate) {
	for _, h := range held {
		if class := g.prog.Class(h.Path); !class.IsZero() && (h.Mode.Mutex() || h.Mode == summary.Once) {
			gates = append(gates, record.Gate{Class: class, Mode: h.Mode})
		}
	}
	return gates
}

// onEntry returns the gates of f that it has not released.
func (g *entryGates) onEntry(f *flow.Func, released []summary.Lock) []record.Gate {
	gates, seen := g.known[f]
	if !seen {
		g.known[f] = nil // a recursive call brings no gate
		gates = g.ofCallers(f)
		g.known[f] = gates
	}
	return slices.DeleteFunc(slices.Clone(gates), func(gate record.Gate) bool {
		return slices.ContainsFunc(released, func(l summary.Lock) bool { return g.prog.Class(l.Path) == gate.Class })
	})
}

func (g *entryGates) ofCallers(f *flow.Func) (gates []record.Gate) {
	if f.Root() {
		return nil
	}
	for _, site := range f.Callers {
		if site.Async() {
			return nil
		}
		for i := range site.Contexts {
			c := &site.Contexts[i]
			here := slices.Concat(g.of(c.Held), g.of(c.MayHeld), g.onEntry(site.Func, c.Released))
			if gates != nil {
				here = common(gates, here)
			}
			if gates = here; len(gates) == 0 {
				return nil
			}
		}
	}
	return gates
}

// common returns the gates of both lists, each in the weaker of its two modes.
func common(a, b []record.Gate) (both []record.Gate) {
	for _, gate := range a {
		if i := slices.IndexFunc(b, func(g record.Gate) bool { return g.Class == gate.Class }); i >= 0 {
			if b[i].Mode == summary.Read {
				gate.Mode = summary.Read
			}
			both = append(both, gate)
		}
	}
	return both
}
