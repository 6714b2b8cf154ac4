package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// judge reports whether all the goroutines of a ring can be parked at once. It returns
// the stall, unless an import has that by itself.
func (f *finder) judge(ring []*arc) (_ []record.Stall, possible bool) {
	var stall record.Stall
	waits, conditions, concerns := 0, 0, false
	for i, a := range ring {
		if w := a.to.wait; w != nil {
			waits++
			if !f.parks(ring, a, ring[(i+1)%len(ring)]) {
				return nil, false
			}
			stall.Assumes |= f.doubts(a, ring[(i+1)%len(ring)])
		}
		stall.Links, stall.Assumes = append(stall.Links, a.Link), stall.Assumes|a.assumes
		conditions += a.Parked.Trace.Conditions()
		concerns = concerns || f.concerns(a.Has.Trace, a.Parked.Trace)
	}
	if len(ring) > 2 && (conditions > routine || stall.Assumes&^assume.FullPool != 0) { // guesses multiply
		stall.Assumes |= assume.ManyConditions
	}
	if f.fansOut(ring) {
		stall.Assumes |= assume.ManyConditions
	}
	if waits > 1 || len(ring) > 2 {
		stall.Assumes |= assume.BothParked
	}
	if waits > 1 && len(ring) > maxLikelyRing {
		if !stall.Assumes.Likely() {
			return nil, false
		}
		stall.Assumes |= assume.ManyConditions
	}
	if !concerns {
		return nil, true
	}
	return []record.Stall{stall}, true
}

// fansOut reports whether the ring has a wait with many objects for each one of another wait, so that its goroutines need not meet.
func (f *finder) fansOut(ring []*arc) bool {
	var makes []*alias.Op
	for _, a := range ring {
		if a.to.wait != nil && f.Made(a.to.wait.Act) != nil {
			makes = append(makes, f.Made(a.to.wait.Act))
		}
	}
	return slices.ContainsFunc(makes, func(each *alias.Op) bool {
		return slices.ContainsFunc(makes, func(one *alias.Op) bool {
			return one != each && one.Func == each.Func && alias.Search{Goal: each.Is, Avoid: one.Is}.Finds(each.Func, each.Past())
		})
	})
}

// doubts returns what it takes for two arcs to meet at their wait.
func (f *finder) doubts(in, out *arc) (assumes assume.Set) {
	w := in.to.wait
	if out.blocker.wrapped && (in.toRole.Class.IsZero() || out.fromRole.Class.IsZero()) {
		assumes |= assume.SameGroup
	}
	closes := slices.ContainsFunc(w.signals, func(a *signals.Act) bool { return a.Verb == signals.Close })
	switch {
	case in.blocker == nil || w.pool:
	case f.buffers(w):
		assumes |= assume.FullBuffer
	case closes && in != out: // that may have happened long ago
		assumes |= assume.Overlap
	}
	return assumes
}

// maxLikelyRing is the most goroutines that are taken to meet at several waits, each with the right instance.
const maxLikelyRing = 3

// parks reports whether the goroutine of one arc can stay at its wait, while that of the next is parked too.
func (f *finder) parks(ring []*arc, in, out *arc) bool {
	w, b := in.to.wait, out.blocker
	switch {
	case in == out:
		return f.waitsForItself(w, b)
	case w.pool:
		return true
	case f.answersItself(w, in, b):
		return false
	case in.blocker == nil:
		return b.wait == nil || !f.meet(w, b.wait)
	}
	// The wait is on the way to another signal, so it may be an idle one, or be over.
	if w.Verb == signals.Sleep || in.blocker.route.with(b.route) || f.meet(in.from.wait, w) || f.released(w, ring) {
		return false
	}
	return f.outOfTurn(in.from.wait, in.blocker)
}

// meet reports whether one of two waits would end the other.
func (f *finder) meet(a, b *wait) bool {
	ends := func(a, b *wait) bool {
		return slices.ContainsFunc(a.cases, func(c *signals.Act) bool { return slices.Contains(b.signals, c) })
	}
	return ends(a, b) || ends(b, a)
}

// opsOf returns the ops of a chain.
func (f *finder) opsOf(t *summary.Trace) (ops []*alias.Op) {
	for site := range t.Sites() {
		if op := f.placed[placeOf(site)]; op != nil {
			ops = append(ops, op)
		}
	}
	return ops
}

// answersItself reports whether the waiter's own goroutine gives a signal, as it does with a token that it puts back.
func (f *finder) answersItself(w *wait, in *arc, b *blocker) bool {
	routes := []route{b.route}
	if !w.any() {
		routes = f.signalRoutes(w)
	}
	for _, op := range f.opsOf(in.Parked.Trace) {
		if slices.ContainsFunc(routes, func(r route) bool { return r.through(op.Func) }) {
			return true
		}
	}
	return false
}

// released reports whether a goroutine of the ring can have closed a channel of w, or sent to it, before it was parked.
func (f *finder) released(w *wait, ring []*arc) bool {
	closes := slices.DeleteFunc(slices.Clone(w.signals), func(a *signals.Act) bool {
		return a.Verb != signals.Close && (a.Verb != signals.Send || requested(a) != nil)
	})
	for _, a := range ring {
		r := route{ops: f.opsOf(a.Parked.Trace)}
		for op := range earlier(r, never) {
			if f.gives(closes, op) && a.to.wait != w {
				return true
			}
		}
	}
	return false
}

// outOfTurn reports whether the goroutine of b can be parked there while w is still waited for. If it gets there
// only after it has answered one like w, the waiter must be able to come back without answering in its turn.
func (f *finder) outOfTurn(w *wait, b *blocker) bool {
	answers := func(op *alias.Op) bool { return !op.Deferred && f.gives(w.signals, op) }
	first := f.opsOf(b.Trace)[0]
	if w.any() || (alias.Search{Goal: first.Is, Avoid: answers}).Finds(first.Func, alias.Point{}) {
		return true
	}
	back := alias.Search{Goal: w.Is, Avoid: func(op *alias.Op) bool { return f.gives(b.wait.signals, op) }}
	return slices.ContainsFunc(f.Peers(w.Act, w.Verb), func(a *signals.Act) bool { return a.Func == w.Func && back.Finds(w.Func, a.Past()) })
}

// waitsForItself reports whether the goroutine that owes the signal comes to the wait, for the same object.
func (f *finder) waitsForItself(w *wait, b *blocker) bool {
	made := f.Made(w.Act)
	switch {
	case made != nil && b.Trace.Next != nil && route{ops: f.opsOf(b.Trace.Next)}.through(made.Func):
		return false // on the way it makes another
	case w.Verb == signals.Receive && !w.pool && f.room(w.Act) > 0:
		return false // it may have filled the buffer before
	case b.callback != nil:
		return w.pool && f.sameReceiver(b)
	case b.route.start != nil && b.route.start.Role() == known.GroupGo && f.Act(b.route.last()) == nil || w.Verb == signals.Spawn:
		return made == nil || made.Func != b.via.Func // the objects of groups are told apart
	case !w.any() && (b.route.start == nil || f.site(b.route.start).Looped || b.Trace.Len() == 1 && b.via != b.route.last()):
		return false // another goroutine that runs the same code can answer
	case !w.any() && slices.ContainsFunc(f.signalRoutes(w), func(r route) bool { return !r.with(b.route) }):
		return false
	}
	return f.pathOf(b.route, b.via).Same(b.Target.Path)
}

// sameReceiver reports whether a job uses the very object to whose method it is given.
func (f *finder) sameReceiver(b *blocker) bool {
	root, job := b.Target.Path.Root(), map[*alias.Func]bool{b.callback: true}
	if root.Kind != ident.Param || root.Index >= b.callback.Captured {
		return false
	}
	for _, fn := range f.Funcs {
		bind := fn.First(func(op *alias.Op) bool { return op.Kind == outline.Bind && op.Callee == b.callback.ID })
		if bind != nil {
			origin := bind.Args[root.Index].Origin
			return origin != 0 && fn.Has(func(op *alias.Op) bool {
				return op.Kind == outline.Call && f.passes(op, job) && op.Args[0].Origin == origin && f.oneOf(op, b)
			})
		}
	}
	return false
}

// oneOf reports whether the pool that call takes from is kept in the same field as that of b.
func (f *finder) oneOf(call *alias.Op, b *blocker) bool {
	return slices.ContainsFunc(f.stepsOf(call), func(s step) bool {
		return s.wait == b.wait && f.prog.Role(s.Target.Path).Class == f.prog.Role(b.Target.Path).Class
	})
}
