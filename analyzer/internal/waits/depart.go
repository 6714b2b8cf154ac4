package waits

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A departure is how a goroutine gives up its last chance to signal.
type departure struct {
	kind    record.MissKind
	signal  *summary.Trace
	path    *summary.Trace
	assumes assume.Set
}

// better returns the more certain of two departures, either of which may be nil.
func better(a, b *departure) *departure {
	if a == nil || b != nil && a.assumes.Weaker(b.assumes) {
		return b
	}
	return a
}

// A duty is the span of one function in which a signal is owed.
type duty struct {
	*wait
	route route
	level int       // of the function, on the route
	since *alias.Op // nil for its entry
	// ends is true of an op that begins the next turn, for another object or another task.
	ends func(*alias.Op) bool
	// open reports whether a select's case can be taken meanwhile, and what that assumes.
	open func(*alias.Op) (assume.Set, bool)
	// weigh rules out an edge, or says what it assumes.
	weigh func(e alias.Edge, end *alias.Op) (assume.Set, bool)
}

// depart returns the most certain way in which the function can leave its duty undone, or nil.
func (f *finder) depart(d duty) (best *departure) {
	via, start := d.route.ops[d.level], alias.Point{}
	if d.since != nil {
		start = d.since.Past()
	}
	if via.Func.LoopBody || f.arranged(d.signals, d.since) || !f.lastChance(d) {
		return nil
	}
	search := alias.Search{Goal: d.ends, Avoid: func(op *alias.Op) bool { return f.gives(d.signals, op) && !f.offered(op) }, Shun: func(e alias.Edge) bool {
		_, open := f.passable(d, e)
		return !open
	}}
	for e := range search.Departures(via.Func, start) {
		end, leaves := f.leaves(via.Func, e.To, d.ends)
		if !leaves || e.Kind == outline.Exhausted {
			continue
		}
		if assumes, ok := d.weigh(e, end); ok {
			more, _ := f.passable(d, e)
			best = better(best, f.departure(d, e, end, assumes|more))
		}
	}
	return best
}

// offered reports whether op makes a closure that a select may or may not send.
func (f *finder) offered(op *alias.Op) bool {
	return op.Kind == outline.Bind && op.Func.Has(func(send *alias.Op) bool {
		return send.Case() && f.passes(send, map[*alias.Func]bool{f.Func(op.Callee): true})
	})
}

// passable reports whether a path that owes the signal can take the edge.
func (f *finder) passable(d duty, e alias.Edge) (assume.Set, bool) {
	switch fn := d.route.ops[d.level].Func; {
	case e.Kind == outline.Correlated, e.Kind == outline.IsNil && e.Taken:
		return 0, false
	case e.Case != nil:
		return d.open(e.Case)
	case e.Kind == outline.Closed && e.Taken:
		if receive := &fn.Ops[e.Op]; f.gives(d.signals, receive) || receive == d.since {
			return 0, false
		}
		return d.open(&fn.Ops[e.Op])
	}
	return 0, true
}

// leaves returns where a path from a point ends the function or its turn, if one does so without ending the program.
func (f *finder) leaves(fn *alias.Func, from alias.Point, ends func(*alias.Op) bool) (*alias.Op, bool) {
	isMain := fn.ID.Name == "main" && fn.Record.Name == "main"
	return alias.Search{Returns: !isMain, Goal: ends, Avoid: func(op *alias.Op) bool { return f.site(op).Stops }}.From(fn, from)
}

func (f *finder) departure(d duty, e alias.Edge, end *alias.Op, assumes assume.Set) *departure {
	fn := d.route.ops[d.level].Func
	found := &departure{kind: record.Skipped, signal: f.trace(d.route.ops[d.level:]...), assumes: assumes | assume.OpenPath}
	if at := f.site(d.route.ops[d.level]).At; found.signal.Site.File == "" && at != nil && fn.Record != d.Func.Record {
		found.signal = found.signal.From(at) // the finding may have to stand here
	}
	switch {
	case end == nil:
		found.path = summary.At(f.line(fn, fn.End, "return"))
	case end.Kind == outline.Return:
		found.path = f.trace(end)
	default:
		found.path = summary.At(f.line(fn, cmp.Or(lineAt(fn, e.To.Block), lineAt(fn, e.Block), end.Line), "next turn"))
	}
	if e.Case != nil {
		found.path = f.trace(e.Case).Then(found.path)
	}
	if e.Case != nil || d.Verb == signals.Send {
		found.kind = record.Gone
	}
	return found
}

// lineAt returns the line of the last op in a block, or zero.
func lineAt(fn *alias.Func, block int) int {
	for _, op := range slices.Backward(fn.Ops) {
		if op.Block == block {
			return op.Line
		}
	}
	return 0
}

// arranged reports whether the function can have deferred the signal, or handed it on, before op.
func (f *finder) arranged(acts []*signals.Act, op *alias.Op) bool {
	if op == nil {
		return false
	}
	for i, sooner := range op.Before(never) {
		if o := &op.Func.Ops[i]; sooner && (o.Deferred || starts(o) || o.Kind == outline.Bind && !f.offered(o)) && f.gives(acts, o) && !f.site(o).Looped {
			return true
		}
	}
	return false
}

// lastChance reports whether the callers on the route have no other way to the signal.
func (f *finder) lastChance(d duty) bool {
	for _, call := range d.route.ops[:d.level] {
		other := func(op *alias.Op) bool { return op != call && f.gives(d.signals, op) }
		again := alias.Search{Goal: func(op *alias.Op) bool { return f.gives(d.signals, op) }, Avoid: d.ends, Shun: func(e alias.Edge) bool {
			return e.Case != nil && d.ends != nil && d.ends(e.Case)
		}}
		if again.Finds(call.Func, call.Past()) || slices.ContainsFunc(before(call, never), other) || f.arranged(d.signals, call) {
			return false
		}
	}
	return true
}

// byFailure weighs the edges of a function that has just one signal to give: it is taken to slip only
// where something fails or is given up. Any other condition may say that nobody waits.
func byFailure(e alias.Edge, _ *alias.Op) (assume.Set, bool) {
	if e.Case != nil || e.Taken && (e.Kind == outline.Failed || e.Kind == outline.Closed) {
		return 0, true
	}
	return assume.AnyBranch, true
}

func onlyFailure(e alias.Edge, _ *alias.Op) (assume.Set, bool) {
	return 0, e.Kind == outline.Failed && e.Taken
}

func anyCase(*alias.Op) (assume.Set, bool) { return 0, true }

// report returns the miss of a departure, if there is one.
func (f *finder) report(w *wait, d *departure) []record.Miss {
	if d == nil {
		return nil
	}
	return f.miss(d.kind, w, d.signal, d.path, d.assumes)
}
