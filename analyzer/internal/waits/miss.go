package waits

import (
	"cmp"
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// misses returns the waits whose signal can be skipped or can have gone, each with its most certain cause.
func (f *finder) misses() (found []record.Miss) {
	type cause struct {
		waiter string
		path   token.Position
	}
	seen := map[cause]bool{}
	for _, w := range f.all {
		for _, m := range f.missesOf(w) {
			c := cause{m.Wait.Last.Func, cmp.Or(m.Path, m.Signal, m.Wait).Last.Position}
			if w.any() {
				c.waiter = ""
			}
			if !seen[c] && f.concerns(m.Wait, m.Signal, m.Path) {
				seen[c], found = true, append(found, m)
			}
		}
	}
	return found
}

func (f *finder) missesOf(w *wait) []record.Miss {
	var rules []func(*wait) []record.Miss
	switch made := f.Made(w.Act); {
	case made != nil && f.dead(made.Func):
	case w.pool:
		rules = append(rules, f.uncounted)
	case w.Verb == signals.Join:
		rules = append(rules, f.uncounted, f.unfinished)
	case w.Verb == signals.Sleep:
		rules = append(rules, f.untested, f.changed, f.ended)
	default:
		rules = append(rules, f.drained, f.unmade, f.cleared, f.unanswered, f.abandoned, f.unreplied, f.queued, f.unstarted)
	}
	var found []record.Miss
	for _, rule := range rules {
		found = append(found, rule(w)...)
	}
	if !w.any() && len(found) > 1 {
		return found[max(slices.IndexFunc(found, func(m record.Miss) bool { return m.Assumes.Likely() }), 0):][:1]
	}
	return found
}

// miss returns a miss of w, as a list.
func (f *finder) miss(kind record.MissKind, w *wait, signal, path *summary.Trace, assumes assume.Set) []record.Miss {
	return []record.Miss{{Kind: kind, Wait: summary.At(f.site(w.Op).At), Signal: signal, Path: path, Assumes: assumes}}
}

// unanswered finds a wait that nothing signals. A receive from a local channel is a way to sleep for good.
func (f *finder) unanswered(w *wait) []record.Miss {
	if !w.complete || len(w.signals) > 0 || len(w.cases) > 1 || f.buffers(w) || f.dead(w.Func) {
		return nil
	}
	if w.Verb == signals.Receive && !w.Comm.Field || w.Comm.Ranges || f.site(w.Op).Looped && w.Verb == signals.Receive {
		return nil
	}
	var assumes assume.Set
	if w.Comm.Field { // a test, or a file for another platform, may have the other side
		assumes = assume.OnlyPeers
	}
	return f.miss(record.Unanswered, w, nil, nil, assumes)
}

// dead reports whether only a test, or a linker directive, can call fn.
func (f *finder) dead(fn *alias.Func) bool {
	return !fn.Exposed && len(fn.Callers) == 0 && fn.ID.Name != "main" && !strings.HasPrefix(fn.ID.Name, "init")
}

// unstarted finds a method that waits for a goroutine which only another method starts.
func (f *finder) unstarted(w *wait) []record.Miss {
	routes, made := f.signalRoutes(w), f.Made(w.Act)
	if !w.complete || len(w.cases) > 1 || routes == nil || made == nil || f.buffers(w) {
		return nil
	}
	if !w.Func.Exposed || w.Func.ID.Type.Name == "" || w.Block != 0 || w.Func == made.Func {
		return nil
	}
	assumes, starter := assume.OpenPath, route{}
	for _, r := range routes {
		if r.start == nil {
			return nil
		}
		starters, known := f.routesFrom(made.Func, r.start)
		if !known {
			return nil
		}
		for _, starter = range starters {
			if !starter.called() || starter.top().ID.Type != w.Func.ID.Type || starter.through(w.Func) || starter.through(made.Func) {
				return nil
			}
			if !f.lazy(starter, r) {
				assumes |= assume.AnyOrder
			}
		}
	}
	if starter.ops == nil || w.Func.Has(func(op *alias.Op) bool {
		return op.Index < w.Index && op.Kind == outline.Call && f.gives(w.signals, op)
	}) {
		return nil
	}
	return f.miss(record.Unstarted, w, f.trace(routes[0].last()), f.trace(starter.ops...), assumes)
}

// lazy reports whether a method starts the goroutine of r because it needs that itself, and not because it is asked to.
func (f *finder) lazy(starter, r route) bool {
	return starter.top().Has(func(op *alias.Op) bool {
		return op.Kind == outline.Send && slices.ContainsFunc(f.Answers(f.Act(op)), func(a *signals.Act) bool { return r.through(a.Func) })
	}) && (len(starter.ops) > 1 || starter.ops[0].Block != 0)
}
