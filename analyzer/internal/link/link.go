// Package link pairs each lock that is held with each lock that is taken
// meanwhile, in the same function or through any chain of calls.
package link

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Pair is a lock taken while another, or the same one, is held.
type Pair struct {
	Site     *flow.Site // nil if an imported package holds the lock
	Held     summary.Hold
	Take     summary.Effect
	From, To ident.Class
	Via      *summary.Site // where the callback that takes the lock was stored
}

// An Edge is an edge of the order graph that this package adds.
type Edge struct {
	summary.Edge
	Via *summary.Site
}

// A Wait is an operation that can block, with the locks held during it.
type Wait struct {
	Site *flow.Site
	summary.Effect
}

// Links is what the pairs of one package amount to.
type Links struct {
	Relocks  []Pair  // the lock that is held is taken again
	Nestings []Pair  // a function takes a second mutex, itself or in a callee
	Edges    []*Edge // one for each place that takes the outer lock
	Waits    []Wait
	Pending  []summary.Effect // calls under a lock whose callee an importer can supply
	Open     []summary.Hold   // holds that span a call with an unknown callee
	Cut      []*flow.Site     // calls that were not followed to the end
}

type linker struct {
	Links
	world    *summary.World
	gates    entryGates
	relocks  map[pairKey]int
	nestings map[pairKey]int
	edges    map[edgeKey]*Edge // nil for an imported edge
	lent     []lentEdge
	pending  map[pendingKey]bool
	open     map[*summary.Trace]bool
}

// Link pairs the locks of funcs, and those of the imported calls for which world
// has new callees. together reports whether some import has already seen both
// of two packages.
func Link(world *summary.World, funcs []*flow.Func, together func(a, b string) bool) *Links {
	l := &linker{
		world:    world,
		gates:    entryGates{world: world, known: map[*flow.Func][]summary.Gate{}},
		relocks:  map[pairKey]int{},
		nestings: map[pairKey]int{},
		edges:    importedEdges(world),
		pending:  map[pendingKey]bool{},
		open:     map[*summary.Trace]bool{},
	}
	for _, f := range funcs {
		for _, site := range f.Sites {
			l.site(site)
		}
	}
	l.resume(together)
	l.addLent()
	l.dropRepeatedRelocks()
	return &l.Links
}

// An origin is where an effect was met.
type origin struct {
	site     *flow.Site
	released []summary.Lock // of the locks that callers hold
	via      *summary.Site
}

func (l *linker) site(site *flow.Site) {
	for i := range site.Contexts {
		if context := &site.Contexts[i]; len(context.Held) > 0 || site.Nests {
			l.context(site, context)
		}
	}
}

func (l *linker) context(site *flow.Site, context *flow.Context) {
	x := summary.Expansion{World: l.world, Slots: true}
	x.Yield = func(e summary.Effect) {
		if len(e.Held) == 0 {
			return
		}
		if _, possible := site.Func.Refine(context.Facts, e.When); possible {
			l.effect(origin{site, context.Released, bindingSite(&x)}, &e)
		}
	}
	if site.Expand(&x, context.Held); x.Cut {
		l.Cut = append(l.Cut, site)
	}
}

func bindingSite(x *summary.Expansion) *summary.Site {
	if x.Via == nil {
		return nil
	}
	return x.Via.Site
}

func (l *linker) effect(at origin, e *summary.Effect) {
	switch e.Op {
	case summary.Take:
		for _, h := range e.Held {
			l.pair(at, h, e)
		}
	case summary.Invoke:
		l.unresolved(e)
	case summary.Send, summary.Recv, summary.Wait, summary.CondWait:
		if at.site != nil && at.via == nil && !e.Async && e.Comm.Cases > 0 {
			l.Waits = append(l.Waits, Wait{at.site, *e})
		}
	default:
	}
}
