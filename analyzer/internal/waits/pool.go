package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// findPool decides whether w is for a share of a pool. A full pool stays full until every
// one of its callers has given up, so a case for a context without a deadline does not count.
func (f *finder) findPool(w *wait) {
	earnest := slices.DeleteFunc(slices.Clone(w.cases), func(a *signals.Act) bool {
		return a.Verb == signals.Receive && f.Case(a.Op).GivesUp() && !f.expires(a.Op, a.Value)
	})
	if len(earnest) != 1 || !f.takesShare(earnest[0]) {
		return
	}
	*w = wait{Act: earnest[0], cases: w.cases, signals: f.Answers(earnest[0]), pool: true}
	if w.Verb == signals.Spawn {
		w.signals = f.Peers(w.Act, signals.Spawn)
	}
}

func (f *finder) takesShare(a *signals.Act) bool {
	if a.Comm == nil {
		return a.Verb == signals.Spawn || a.Verb == signals.Acquire
	}
	return a.Verb != signals.Close && f.room(a) > 0 && f.lends(&wait{Act: a, signals: f.Answers(a), pool: true})
}

// lends reports whether a channel is a pool: its signals are given by those who have made
// the wait before. The maker may fill it, and an exported function may do no more than give back.
func (f *finder) lends(w *wait) (lent bool) {
	for _, r := range f.signalRoutes(w) {
		switch {
		case r.last().Kind == outline.Close:
		case f.undone(w, r.last()):
			return false
		case f.debt(w, r) != nil && !f.serves(f.Act(r.last())) || f.inherits(w, r):
			lent = true
		case r.start != nil || len(r.ops) > 1 && !r.owned:
			return false
		}
	}
	return lent && (w.Verb == signals.Receive || w.Comm.Elem == "struct" || w.Comm.Elem == "bool" || w.Comm.Elem == "int")
}

// undone reports whether a signal comes first in its function, and is then undone. The pool works the other way round.
func (f *finder) undone(w *wait, signal *alias.Op) bool {
	takers := slices.DeleteFunc(slices.Clone(f.Peers(w.Act, w.Verb)), func(a *signals.Act) bool { return a.Func != signal.Func })
	return slices.ContainsFunc(takers, func(a *signals.Act) bool { return signal.Dominates(a.Op) && !signal.Deferred }) &&
		!slices.ContainsFunc(takers, func(a *signals.Act) bool { return a.Dominates(signal) })
}

// lone reports whether only one goroutine takes the route for each pool, and so cannot have all its shares.
func (f *finder) lone(w *wait, r route) bool {
	made := f.Made(w.Act)
	return made != nil && f.room(w.Act) > 1 && (r.owned || r.start != nil && r.start.Func == made.Func && !f.repeats(r.start, w.Act))
}

// inherits reports whether the goroutine of a route is started with a share, for it alone to give back.
func (f *finder) inherits(w *wait, r route) bool {
	takers := f.Peers(w.Act, w.Verb)
	return r.start != nil && !slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return f.site(op).Looped }) && r.start.Func.Has(func(op *alias.Op) bool {
		return f.does(takers, op) && alias.Search{Goal: r.start.Is, Avoid: f.Made(w.Act).Is}.Finds(op.Func, op.Past())
	})
}

// givesBack reports whether w returns a share to a pool, and so finds room.
func (f *finder) givesBack(w *wait) bool {
	return !w.pool && len(w.cases) == 1 && w.Comm != nil && slices.ContainsFunc(w.signals, f.takesShare)
}
