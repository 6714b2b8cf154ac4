package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
)

// This file has the signals that one goroutine owes, whatever the others do.

// unfinished finds the tasks of a group that can end without Done.
func (f *finder) unfinished(w *wait) (found []record.Miss) {
	adds := f.Peers(w.Act, signals.Add)
	for _, s := range w.signals {
		var best *departure
		for _, r := range f.routesTo(s) {
			if s.Verb != signals.Done || r.start == nil || slices.ContainsFunc(r.ops, func(via *alias.Op) bool {
				return slices.ContainsFunc(before(via, never), func(op *alias.Op) bool { return f.gives(adds, op) })
			}) {
				continue
			}
			for level := range r.ops {
				best = better(best, f.depart(f.task(w, r, level)))
			}
		}
		found = append(found, f.report(w, best)...)
	}
	return found
}

// task returns the duty of a goroutine that is counted off: once, or once for each job that it receives.
func (f *finder) task(w *wait, r route, level int) duty {
	d := duty{wait: w, route: r, level: level, open: anyCase}
	looped := f.inTurns(&d)
	d.weigh = func(e alias.Edge, end *alias.Op) (assume.Set, bool) {
		fn := r.ops[level].Func
		handsOn := alias.Search{Goal: func(op *alias.Op) bool { return op.Kind == outline.Send || starts(op) }, Avoid: d.ends}
		switch {
		case looped && d.ends == nil, len(w.signals) > 1 && (e.Case != nil && e.Case.Kind == outline.Send || handsOn.Finds(fn, e.To) || looped && fn.Has(handsOn.Goal)):
			return 0, false
		case !looped && level == 0 && end != nil && len(w.signals) == 1:
			return 0, true // it was counted before it could decide anything
		}
		return byFailure(e, end)
	}
	return d
}

// inTurns reports whether the route loops. If a receive begins each turn, it makes that the span of the duty.
func (f *finder) inTurns(d *duty) (looped bool) {
	for level, via := range slices.Backward(d.route.ops) {
		head := via.Func.First(func(op *alias.Op) bool {
			return op.Kind == outline.Recv && op != via && f.site(op).Looped && op.Dominates(via)
		})
		if head != nil && level <= d.level {
			if d.ends = head.Beside; level == d.level {
				d.since = head
			}
			return true
		}
		looped = looped || f.site(via).Looped
	}
	return looped
}

// uncounted finds the functions that add to a group, or take a share of a pool, and can fail before they hand that on.
func (f *finder) uncounted(w *wait) (found []record.Miss) {
	takers := []*signals.Act{w.Act}
	if !w.pool {
		takers = f.Peers(w.Act, signals.Add)
	} else if w.Verb == signals.Spawn {
		return nil
	}
	for _, take := range takers {
		give := take.Func.First(func(op *alias.Op) bool { return f.gives(w.signals, op) && take.Func.Reaches(take.Past(), op) })
		if give == nil || f.callerGives(w, take.Func) {
			continue
		}
		d := duty{wait: w, route: route{ops: []*alias.Op{give}}, since: take.Op, ends: take.Beside, open: anyCase}
		d.weigh = func(e alias.Edge, end *alias.Op) (assume.Set, bool) {
			assumes, _ := byFailure(e, end)
			return 0, assumes == 0 && source(take.Op, e.Tests) != take.Op && !sentOn(take, e) && f.stillAwaited(w, take, e) && !f.keeps(w, take)
		}
		if gone := f.depart(d); gone != nil {
			gone.kind = record.Skipped
			found = append(found, f.report(w, gone)...)
		}
	}
	return found
}

// sentOn reports whether something can be sent between a take and an edge, and the duty with it.
func sentOn(take *signals.Act, e alias.Edge) bool {
	return take.Func.Has(func(op *alias.Op) bool {
		return op.Kind == outline.Send && op != take.Op && take.Func.Reaches(take.Past(), op) &&
			(op == e.Case || take.Func.Leads(op.Past(), e.Block) && (!op.Case() || op.Block != e.Block))
	})
}

// keeps reports whether the function that takes a share gives it back only when it fails, and else returns with it.
func (f *finder) keeps(w *wait, take *signals.Act) bool {
	succeeds := alias.Search{Returns: true, Avoid: func(op *alias.Op) bool { return f.gives(w.signals, op) }, Shun: func(e alias.Edge) bool {
		return e.Kind == outline.Failed && e.Taken || e.Kind == outline.Exhausted && e.Taken
	}}
	return w.pool && succeeds.Finds(take.Func, take.Past())
}

func (f *finder) callerGives(w *wait, fn *alias.Func) bool {
	return slices.ContainsFunc(fn.Callers, func(call *alias.Op) bool {
		return call.Func.Has(func(op *alias.Op) bool { return f.Act(op) != nil && f.gives(w.signals, op) })
	})
}

// stillAwaited reports whether the object outlives the departure. A new one that is dropped has no waiter.
func (f *finder) stillAwaited(w *wait, take *signals.Act, e alias.Edge) bool {
	made := f.Made(take)
	if made != nil && made.Func != take.Func && take.Operand().Origin > 0 || made == nil && take.Operand().Origin >= 0 {
		return true
	}
	awaits := w.cases
	return f.arranged(awaits, take.Op) || w.Func == take.Func && w.Func.Reaches(e.To, w.Op)
}

// unreplied finds a server that takes a request, fails, and does not answer on the channel that came with it.
func (f *finder) unreplied(w *wait) []record.Miss {
	routes := f.signalRoutes(w)
	if !w.complete || !w.single(signals.Receive) || !f.requests(w) || routes == nil {
		return nil
	}
	var best *departure
	for _, r := range routes {
		if r.top() != routes[0].top() || r.owned || f.Act(r.last()).Operand().Origin == 0 {
			return nil
		}
		for level := range r.ops {
			d := duty{wait: w, route: r, level: level, open: anyCase, weigh: onlyFailure}
			if f.inTurns(&d); d.ends != nil {
				best = better(best, f.depart(d))
			}
		}
	}
	return f.report(w, best)
}

// requests reports whether each waiter makes its own channel, and sends something before it waits.
func (f *finder) requests(w *wait) bool { return f.request(w) != nil }

// request returns the send that goes before a wait on a new channel, or nil.
func (f *finder) request(w *wait) *alias.Op {
	if made := f.Made(w.Act); made == nil || f.owner(w.Act) != w.Func {
		return nil
	}
	return w.Func.First(func(op *alias.Op) bool { return op.Kind == outline.Send && op.Dominates(w.Op) })
}
