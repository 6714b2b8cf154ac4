package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// findPool decides whether w is for a share of a pool. A full pool stays full until
// every one of its callers has given up, so a case for a context without a deadline does not count.
func (f *finder) findPool(w *wait) {
	earnest := slices.DeleteFunc(slices.Clone(w.cases), func(a *signals.Act) bool {
		return a.Verb == signals.Receive && f.Case(a.Op).GivesUp() && !f.expires(a.Op, a.Value)
	})
	if len(earnest) != 1 {
		return
	}
	pool := &wait{Act: earnest[0], cases: w.cases, signals: f.Answers(earnest[0]), pool: true}
	if pool.Verb == signals.Spawn {
		pool.signals = f.Peers(pool.Act, signals.Spawn)
	}
	if pool.Verb == signals.Spawn || pool.Verb == signals.Acquire || pool.Comm != nil && f.room(pool.Act) > 0 && f.lends(pool) {
		*w = *pool
	}
}

// lends reports whether a channel is a pool: its signals are given by those who have made
// the wait before. The maker may fill it, and an exported function may do no more than give back.
func (f *finder) lends(w *wait) (lent bool) {
	for _, r := range f.signalRoutes(w) {
		switch {
		case r.last().Kind == outline.Close:
		case f.debt(w, r) != nil && !f.serves(f.Act(r.last())) || f.inherits(w, r):
			lent = true
		case r.start != nil || len(r.ops) > 1 && !r.owned:
			return false
		}
	}
	return lent && (w.Verb == signals.Receive || w.Comm.Elem == "struct" || w.Comm.Elem == "bool" || w.Comm.Elem == "int")
}

// inherits reports whether the goroutine of a route is started with a share, for it alone to give back.
func (f *finder) inherits(w *wait, r route) bool {
	takers := &wait{signals: f.Peers(w.Act, w.Verb)}
	return r.start != nil && !slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return f.site(op).Looped }) && r.start.Func.Has(func(op *alias.Op) bool {
		return !starts(op) && op.Kind != outline.Bind && f.gives(takers, op) && op.Precedes(r.start)
	})
}

// givesBack reports whether w returns a share to a pool, and so finds room.
func (f *finder) givesBack(w *wait) bool {
	return !w.pool && len(w.cases) == 1 && w.Comm != nil && slices.ContainsFunc(w.signals, func(s *signals.Act) bool { return f.waits[s.Op] != nil && f.waits[s.Op].pool })
}
