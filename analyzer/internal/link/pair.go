package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A pairKey tells pairs apart by where they start.
type pairKey struct {
	held, taken *summary.Site
	from, to    ident.Class
	direct      bool
}

func (l *linker) pair(at origin, h summary.Hold, e *summary.Effect) {
	p := Pair{Site: at.site, Held: h, Take: *e, From: l.world.Class(h.Path), To: l.world.Class(e.Target.Path), Via: at.via}
	if h.Path.Same(e.Target.Path) && !h.Many {
		if !e.Ordered && h.Mode != summary.Ticket && e.Mode != summary.Ticket {
			keep(&l.Relocks, l.relocks, pairKey{taken: e.Trace.Site, from: p.From, held: p.callback()}, &p)
		}
		return
	}
	if p.private() {
		return
	}
	if h.Own && at.site != nil && !e.Ordered && (!e.Nested || p.Direct()) && h.Mode.Mutex() && e.Mode.Mutex() {
		keep(&l.Nestings, l.nestings, pairKey{h.Trace.Site, e.Trace.Site, p.From, p.To, p.Direct()}, &p)
	}
	if !p.From.IsZero() && !p.To.IsZero() && !l.inHandle(&p) {
		l.edge(at, &p)
	}
}

// inHandle reports whether the outer lock is one that a dependency keeps for a
// handle, such as a transaction. Which handles share it is the dependency's secret.
func (l *linker) inHandle(p *Pair) bool {
	const wrapper = 2 // steps of a method that only locks
	return p.Site != nil && p.Held.Own && p.Held.Trace.Len() > wrapper && l.world.Foreign(p.From)
}

// callback tells apart the pairs of one imported call, which has one for each
// function stored in its slot.
func (p *Pair) callback() *summary.Site {
	if p.Site != nil {
		return nil
	}
	return p.Via
}

// keep adds p to list, or puts it in the place of a pair with longer chains.
func keep(list *[]Pair, index map[pairKey]int, key pairKey, p *Pair) {
	i, seen := index[key]
	switch {
	case !seen:
		index[key] = len(*list)
		*list = append(*list, *p)
	case p.plainer(&(*list)[i]):
		(*list)[i] = *p
	}
}

// plainer reports whether p is better evidence than q.
func (p *Pair) plainer(q *Pair) bool {
	if p.Shared() != q.Shared() {
		return q.Shared()
	}
	return p.Take.Trace.Len()+p.Held.Trace.Len() < q.Take.Trace.Len()+q.Held.Trace.Len()
}

// Shared reports whether both locks are taken for reading.
func (p *Pair) Shared() bool { return p.Held.Mode == summary.Read && p.Take.Mode == summary.Read }

// Direct reports whether the function that holds the first lock takes the
// second itself, by a call of Lock or of a wrapper that returns with it held.
func (p *Pair) Direct() bool {
	return p.Take.Trace.Len() == 1 ||
		slices.ContainsFunc(p.Site.Holds(), func(h summary.Hold) bool { return h.Trace.Last().Position == p.Take.Trace.Last().Position })
}

// private reports whether no other goroutine can hold one of the two locks.
func (p *Pair) private() bool {
	return p.Take.Fresh || p.Site != nil && !p.Take.Async && (p.Site.Fresh(p.Take.Target.Path) || p.Held.Fresh && p.Site.Fresh(p.Held.Path))
}

// local returns the two chains from the function that holds the first lock.
func (p *Pair) local() (held, taken *summary.Trace) {
	if p.Held.Own {
		return p.Held.Trace, p.Take.Trace
	}
	return p.Held.Trace.Fork(p.Take.Trace)
}

// dropRepeatedRelocks leaves out a caller's view of a relock that its callee
// has whoever calls it.
func (l *linker) dropRepeatedRelocks() {
	own := map[token.Position]bool{}
	for i := range l.Relocks {
		if p := &l.Relocks[i]; p.Held.Own {
			own[p.Take.Trace.Site.Position] = true
		}
	}
	l.Relocks = slices.DeleteFunc(l.Relocks, func(p Pair) bool {
		_, taken := p.local()
		return !p.Held.Own && own[taken.Site.Position]
	})
}
