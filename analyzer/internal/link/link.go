// Package link pairs each lock that is held with each lock that is taken
// meanwhile, in the same function or through any chain of calls.
//
// At the call in
//
//	b.mu.Lock(); b.log.Flush(); b.mu.Unlock()
//
// package flow has b.mu held, and the summary of Flush takes b.log.mu. The two
// paths differ, so the pair is a nesting, and an edge from the class Bank.mu to
// Log.mu. Were the paths equal, it would be a relock. Were Flush a func in a field
// that an importer can set, the call would be kept as pending, and paired by the
// first package that sees both it and a store.
package link

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// A pair is a lock taken while another, or the same one, is held.
type pair struct {
	site     *flow.Site // nil if an imported package holds the lock
	held     summary.Hold
	take     summary.Effect
	from, to ident.Class
	via      *summary.Site // where the callback that takes the lock was stored
}

// Links is what the pairs of one layer amount to.
type Links struct {
	Relocks  []record.Pair
	Nestings []record.Pair
	Private  []record.Pair
	Callouts []record.Callout
	Edges    []*record.Edge // one for each place that takes the outer lock
	Open     []summary.Hold // holds that span a call with an unknown callee

	Pending wire.Table[ident.Class, []summary.Effect]
}

type linker struct {
	Links
	prog                       *program.Program
	gates                      entryGates
	relocks, nestings, private pairSet
	edges                      map[edgeKey]*record.Edge
	imported                   map[edgeKey]bool // the edges of the loaded layers
	loaded                     map[record.LayerID]bool
	lent                       []lentEdge
	pending                    map[pendingKey]bool
	called                     map[*flow.Site]bool // those that have a callout
	open                       map[*summary.Trace]bool
}

// Link pairs the locks of funcs, and those of the pending calls for which prog
// has new callees.
func Link(prog *program.Program, funcs []*flow.Func) *Links {
	l := &linker{
		prog:     prog,
		gates:    entryGates{prog: prog, known: map[*flow.Func][]record.Gate{}, joins: map[*flow.Func][]join{}},
		edges:    map[edgeKey]*record.Edge{},
		imported: map[edgeKey]bool{},
		loaded:   map[record.LayerID]bool{},
		called:   map[*flow.Site]bool{},
		pending:  map[pendingKey]bool{},
		open:     map[*summary.Trace]bool{},
	}
	for _, f := range funcs {
		l.function(f)
	}
	l.resume()
	l.addLent()
	l.Relocks, l.Nestings = l.recorded(withoutRepeats(l.relocks.list)), l.recorded(l.nestings.list)
	l.Private = l.recorded(l.private.list)
	return &l.Links
}

// An origin is where an effect was met.
type origin struct {
	site    *flow.Site
	context *flow.Context
	via     *summary.Site
}

func (l *linker) function(f *flow.Func) {
	defer l.prog.Note(&f.Notes)()
	for _, site := range f.Sites {
		for rest := site.Contexts; len(rest) > 0; {
			var alike []flow.Context
			if alike, rest = splitAlike(rest); len(alike[0].Held) > 0 || site.Nests {
				l.site(site, alike)
			}
		}
	}
}

// splitAlike parts the contexts that have the holds of the first from the others.
func splitAlike(contexts []flow.Context) (alike, rest []flow.Context) {
	if len(contexts) == 1 {
		return contexts, nil
	}
	for _, c := range contexts {
		if slices.Equal(c.Held, contexts[0].Held) {
			alike = append(alike, c)
		} else {
			rest = append(rest, c)
		}
	}
	return alike, rest
}

// site pairs what a site does in some contexts, which all have the same holds.
func (l *linker) site(site *flow.Site, contexts []flow.Context) {
	x := program.Expansion{Program: l.prog, Slots: true, Wants: isTake}
	x.Yield = func(e summary.Effect) {
		for i := 0; i < len(contexts) && len(e.Held) > 0; i++ {
			if _, possible := site.Func.Refine(contexts[i].Facts, e.When); possible {
				l.effect(origin{site, &contexts[i], x.Via}, e)
			}
		}
	}
	site.Expand(&x, contexts[0].Held)
	if site.Slow != nil {
		l.callout(site, contexts[0].Held, record.Callout{Call: site.Slow.Trace, Waits: site.Slow.Kind})
	}
}

func isTake(e *summary.Effect) bool { return e.Op == summary.Take }

func (l *linker) effect(at origin, e summary.Effect) {
	if at.site != nil {
		e.Assumes |= at.context.Assumes | at.site.Func.Premises
	}
	switch e.Op {
	case summary.Take:
		for _, h := range e.Held {
			l.pair(at, h, &e)
		}
	case summary.Invoke:
		l.unresolved(&e)
		if at.site != nil && at.via == nil && l.supplied(at.site.Func, &e) {
			l.callout(at.site, e.Held, record.Callout{Call: e.Trace, Assumes: e.Assumes})
			l.reenter(at, &e)
		}
	default:
	}
}
