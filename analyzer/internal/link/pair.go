package link

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A pairKey tells pairs apart by where they start.
type pairKey struct {
	held, taken *summary.Site
	from, to    ident.Class
	direct      bool
}

// plausible is the most conditional calls in a chain that is believed as it
// stands. A relock may have twice as many: no second goroutine has to fit it.
const plausible = 4

// conditions returns what it takes for the chain to the second lock to run.
func (p *pair) conditions() (assumes assume.Set) {
	if n := p.take.Trace.Conditions(); n > 2*plausible || n > plausible && !p.held.Path.Same(p.take.Target.Path) {
		assumes |= assume.ManyConditions
	}
	_, taken := p.local()
	otherKind := func(c *summary.Condition) bool { return c.Nested && c.Other && c.Field.Owner() == p.from.Owner() }
	if p.from == p.to && taken.Next.Find(func(site *summary.Site) bool { return site.When.Any(otherKind) }) != nil {
		assumes |= assume.OtherKind
	}
	return assumes | taken.Assumes
}

// inNewObject reports whether the lock is part of an object that the pair's function makes.
func (p *pair) inNewObject(path ident.Path) bool {
	return path.Root().Name == "" && path.Object().Depth() == 0 && p.site.Func.Makes(path)
}

// A pairSet keeps the plainest pair of each key.
type pairSet struct {
	list  []pair
	index map[pairKey]int
}

func (l *linker) pair(at origin, h summary.Hold, e *summary.Effect) {
	p := pair{site: at.site, held: h, take: *e, from: l.prog.Class(h.Path), to: l.prog.Class(e.Target.Path), via: at.via}
	if e.Retaken && (p.from == p.to || slices.Contains(e.Target.Path.Steps(0), ident.CondStep)) {
		return // the Cond's lock is not known, and may be this one
	}
	p.take.Assumes |= l.prog.Assume(p.conditions() | flow.Flagged(e))
	if h.Path.Same(e.Target.Path) && !h.Many {
		if !e.Ordered && h.Mode != summary.Ticket && e.Mode != summary.Ticket && !l.inHandle(&p) {
			l.relocks.add(pairKey{taken: e.Trace.Site, from: p.from, held: p.callback()}, &p)
		}
		return
	}
	if p.private() {
		l.private.add(pairKey{h.Trace.Site, e.Trace.Site, p.from, p.to, false}, &p)
		return
	}
	if e.Blurred && p.from == p.to {
		return
	}
	if h.Own && at.site != nil && !e.Ordered && h.Mode.Mutex() && e.Mode.Mutex() {
		if direct := p.direct(); direct || !e.Nested {
			l.nestings.add(pairKey{h.Trace.Site, e.Trace.Site, p.from, p.to, direct}, &p)
		}
	}
	if !p.from.IsZero() && !p.to.IsZero() && !l.inHandle(&p) {
		l.edge(at, &p)
	}
}

// assumes returns what the pair rests on.
func (p *pair) assumes() assume.Set { return p.held.Assumes | p.take.Assumes }

func (l *linker) recorded(pairs []pair) (out []record.Pair) {
	for i := range pairs {
		p := &pairs[i]
		r := record.Pair{Via: p.via, Assumes: p.assumes()}
		if p.site == nil {
			r.Held, r.Taken = record.Op{Class: p.from, Mode: p.held.Mode, Trace: p.held.Trace}, record.Op{Class: p.to, Mode: p.take.Mode, Trace: p.take.Trace}
		} else {
			r.Held, r.Taken, r.Direct = p.site.Func.Op(p.held.Lock, p.held.Trace), p.site.Func.Op(p.take.Lock(), p.take.Trace), p.direct()
		}
		out = append(out, r)
	}
	return out
}

// inHandle reports whether the outer lock is one that a dependency keeps for a
// handle, such as a transaction. Which handles share it, and when it is let go, is
// the dependency's secret.
func (l *linker) inHandle(p *pair) bool {
	const wrapper = 2 // steps of a method that only locks
	return l.prog.Assuming(assume.HandleLock, p.site != nil && p.held.Own && p.held.Trace.Len() > wrapper && l.prog.Foreign(p.from))
}

// callback tells apart the pairs of one imported call, which has one for each
// function stored in its slot.
func (p *pair) callback() *summary.Site {
	if p.site != nil {
		return nil
	}
	return p.via
}

func (set *pairSet) add(key pairKey, p *pair) {
	i, seen := set.index[key]
	switch {
	case set.index == nil:
		set.index = map[pairKey]int{}
		fallthrough
	case !seen:
		set.index[key], set.list = len(set.list), append(set.list, *p)
	case p.plainer(&set.list[i]):
		set.list[i] = *p
	}
}

// plainer reports whether p is better evidence than q.
func (p *pair) plainer(q *pair) bool {
	if p.assumes().Likely() != q.assumes().Likely() {
		return p.assumes().Likely()
	}
	if p.shared() != q.shared() {
		return q.shared()
	}
	return p.take.Trace.Len()+p.held.Trace.Len() < q.take.Trace.Len()+q.held.Trace.Len()
}

// shared reports whether both locks are taken for reading.
func (p *pair) shared() bool { return p.held.Mode == summary.Read && p.take.Mode == summary.Read }

// direct reports whether the function that holds the first lock takes the
// second itself, by a call of Lock or of a wrapper that returns with it held.
func (p *pair) direct() bool {
	return p.take.Trace.Len() == 1 ||
		slices.ContainsFunc(p.site.Holds(), func(h summary.Hold) bool { return h.Trace.Last.Position == p.take.Trace.Last.Position })
}

// private reports whether no other goroutine can hold one of the two locks.
func (p *pair) private() bool {
	if p.site == nil || p.take.Async {
		return false
	}
	return p.site.Private(p.take.Target.Path) || (p.held.Fresh || p.held.Path.Kind() == ident.Param) && p.site.Private(p.held.Path)
}

// local returns the two chains from the function that holds the first lock.
func (p *pair) local() (held, taken *summary.Trace) {
	if p.held.Own {
		return p.held.Trace, p.take.Trace
	}
	return p.held.Trace.Fork(p.take.Trace)
}

// withoutRepeats leaves out a caller's view of a relock that its callee has
// whoever calls it.
func withoutRepeats(relocks []pair) []pair {
	own := map[token.Position]bool{}
	for i := range relocks {
		if p := &relocks[i]; p.held.Own {
			own[p.take.Trace.Site.Position] = true
		}
	}
	return slices.DeleteFunc(relocks, func(p pair) bool {
		_, taken := p.local()
		return !p.held.Own && own[taken.Site.Position]
	})
}
