package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// This file has the channels on which nothing can arrive any more.

// drained finds a receive that empties a stopped timer, after another has had its one value.
func (f *finder) drained(w *wait) []record.Miss {
	if !w.single(signals.Receive) || w.Vague() || f.Made(w.Act) == nil {
		return nil
	}
	stop := f.Case(w.Op).Spent
	if stop == nil || stop.Block != w.Block && !slices.Contains(w.Func.Blocks[stop.Block], w.Block) { // a further test may know better
		return nil
	}
	resets := f.Peers(w.Act, signals.Reset)
	search := alias.Search{
		Avoid: func(op *alias.Op) bool { return op == f.Made(w.Act) || f.gives(resets, op) },
		Shun:  func(e alias.Edge) bool { return e.Kind == outline.Correlated || e.Kind == outline.IsNil },
	}
	for _, first := range f.Peers(w.Act, signals.Receive) {
		search.Goal, search.Returns = stop.Is, false
		if first.Func != w.Func {
			search.Goal, search.Returns = nil, true
		}
		if first != w.Act && (first.Func == w.Func || stop.Block == 0 && defers(first.Op, w.Func)) && search.Finds(first.Func, first.Past()) {
			return f.miss(record.Drained, w, f.trace(first.Op), f.trace(stop.Op), assume.OpenPath)
		}
	}
	return nil
}

// defers reports whether a call of fn is always deferred before op.
func defers(op *alias.Op, fn *alias.Func) bool {
	return slices.ContainsFunc(fn.Callers, func(call *alias.Op) bool { return call.Deferred && call.Func == op.Func && call.Dominates(op) })
}

// unmade finds a wait on a field that nothing sets. Unless the other side is in sight too, a test may have both.
func (f *finder) unmade(w *wait) []record.Miss {
	if len(w.cases) > 1 || !w.Comm.Field || !w.Unset() || slices.ContainsFunc(f.Funcs, w.NilTestedIn) || f.dead(w.Func) {
		return nil
	}
	for _, fn := range f.Funcs {
		if peer := fn.First(func(op *alias.Op) bool { return op.Kind != w.Kind && op.SameVariable(w.Op) }); peer != nil {
			var assumes assume.Set
			if !unconditional(w.Op) { // the condition may be one that only another platform makes true
				assumes = assume.AnyBranch
			}
			return f.miss(record.Unmade, w, f.trace(peer), nil, assumes)
		}
	}
	return nil
}

// cleared finds a goroutine that reads its channel from a field, which another sets to nil without waiting for it.
func (f *finder) cleared(w *wait) []record.Miss {
	for _, a := range w.cases {
		if !a.Comm.Field || a.NilTestedIn(w.Func) {
			continue
		}
		for _, o := range f.Case(a.Op).Nils() {
			fn := f.Func(o.ID)
			closes := fn.First(func(op *alias.Op) bool { return op.Kind == outline.Close && op.SameVariable(a.Op) })
			if closes != nil && a.Verb == signals.Receive && !f.waitsBefore(fn, o.Line) && f.runsBeside(a, fn) {
				return f.miss(record.Cleared, w, f.trace(closes), summary.At(f.line(fn, o.Line, "assignment of nil")), assume.OpenPath)
			}
		}
	}
	return nil
}

func (f *finder) waitsBefore(fn *alias.Func, line int) bool {
	return fn.Has(func(op *alias.Op) bool {
		return op.Line <= line && slices.ContainsFunc(f.stepsOf(op), func(s step) bool { return s.wait != nil })
	})
}

// runsBeside reports whether a loop in a goroutine of its own comes to the act, without a lock, while another calls fn.
func (f *finder) runsBeside(a *signals.Act, fn *alias.Func) bool {
	callers := f.leadTo([]*signals.Act{{Op: &fn.Ops[0]}})
	return slices.ContainsFunc(f.routesTo(a), func(r route) bool {
		return r.start != nil && !callers[r.top()] && !f.underLock(r) && slices.ContainsFunc(r.ops, func(op *alias.Op) bool { return f.site(op).Looped })
	})
}
