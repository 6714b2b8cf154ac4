package link

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// entryGates finds what keeps a function's edges apart from others: the locks that
// every caller holds, and when and in which goroutine every caller runs.
type entryGates struct {
	prog  *program.Program
	known map[*flow.Func][]record.Gate
	joins map[*flow.Func][]join
}

// A join is a wait for the end of a goroutine, or the signal of that end.
type join struct {
	site  *flow.Site
	class ident.Class
	waits bool
}

func (g *entryGates) of(held []summary.Hold) (gates []record.Gate) {
	for _, h := range held {
		switch class := g.prog.Class(h.Path); {
		case class.IsZero():
		case h.Mode == summary.Read:
			gates = append(gates, record.Gate{Class: class, Kind: record.Shared})
		case h.Mode == summary.Write || h.Mode == summary.Once:
			gates = append(gates, record.Gate{Class: class})
		}
	}
	return gates
}

// around returns the gates of a site in one context, other than its own holds.
func (g *entryGates) around(site *flow.Site, c *flow.Context, released []summary.Lock) []record.Gate {
	return slices.Concat(g.of(c.MayHeld), g.onEntry(site.Func, slices.Concat(c.Released, released)), g.timing(site))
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
		for i := range site.Contexts {
			here := g.ofGoroutine(site)
			if c := &site.Contexts[i]; !site.Async() {
				here = append(g.of(c.Held), g.around(site, c, nil)...)
			}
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

// ofGoroutine returns the gates of all that a go statement runs. If it is the one
// goroutine of a new object, two things that only it does never overlap.
func (g *entryGates) ofGoroutine(site *flow.Site) []record.Gate {
	if !site.Async() || !site.ServesNewObject() {
		return nil
	}
	return []record.Gate{{Class: ident.Class{Pkg: g.prog.Path, Name: site.Where().String()}, Kind: record.Alone}}
}

// timing returns the ends of goroutines that the site comes after, or before.
func (g *entryGates) timing(site *flow.Site) (gates []record.Gate) {
	for _, j := range g.joinsOf(site.Func) {
		switch {
		case j.waits && j.site.AlwaysBefore(site):
			gates = append(gates, record.Gate{Class: j.class, Kind: record.After})
		case !j.waits && j.site.OnlyAfter(site):
			gates = append(gates, record.Gate{Class: j.class, Kind: record.Before})
		}
	}
	return gates
}

func (g *entryGates) joinsOf(f *flow.Func) []join {
	joins, seen := g.joins[f]
	for i := 0; !seen && i < len(f.Sites); i++ {
		site := f.Sites[i]
		x := program.Expansion{Program: g.prog, Wants: func(e *summary.Effect) bool { return e.Op.Comm() }, Yield: func(e summary.Effect) {
			waits := (e.Op == summary.Recv || e.Op == summary.Wait) && e.Comm.Cases == 1 && e.Trace.Next.Conditions() == 0
			if class := g.prog.Class(e.Target.Path); (waits || e.Op == summary.Close || e.Op == summary.Done) && !e.Async && !class.IsZero() {
				joins = append(joins, join{site, class, waits})
			}
		}}
		if site.Communicates {
			site.Expand(&x, nil)
		}
	}
	g.joins[f] = joins
	return joins
}

// common returns the gates of both lists, a lock in the weaker of its two modes.
func common(a, b []record.Gate) (both []record.Gate) {
	for _, gate := range a {
		shared := record.Gate{Class: gate.Class, Kind: record.Shared}
		if slices.Contains(b, gate) {
			both = append(both, gate)
		} else if !gate.Kind.Timing() && (slices.Contains(b, shared) || slices.Contains(b, record.Gate{Class: gate.Class})) {
			both = append(both, shared)
		}
	}
	return both
}
