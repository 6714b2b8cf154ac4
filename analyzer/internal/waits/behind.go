package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// routine is the most conditional calls behind which a goroutine is taken to come to
// a lock or a wait. It is few, since the others must come at the right time as well.
const routine = 2

// A blocker is a lock or a wait at which a goroutine can be parked on its way to a signal.
type blocker struct {
	step
	kind   record.LinkKind
	route  route
	via    *alias.Op      // on that, in the function where the step's trace starts
	signal *summary.Trace // from there; for a pool, to where the share is taken

	wrapped bool       // the group is part of a type that serves others, such as the route's function
	keeper  ident.Role // where that is kept
}

// A node is a class of locks or a wait.
type node struct {
	lock record.Node
	wait *wait
}

func (f *finder) nodeOf(s *step) node {
	if s.wait != nil {
		return node{wait: s.wait}
	}
	return node{lock: record.Node{Class: f.prog.Class(s.Target.Path)}}
}

// blockers returns, once each, the nodes behind which the signals of w can be held up:
// all of them, or one if that is enough.
func (f *finder) blockers(w *wait) (found []blocker) {
	if w.any() {
		for _, s := range w.signals {
			found = append(found, f.behindTask(w, s)...)
		}
		return f.plainest(found)
	}
	routes := f.signalRoutes(w)
	for i, r := range slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return f.incidental(r, routes) }) {
		here := f.plainest(f.behind(w, r))
		if i == 0 {
			found = here
		}
		found = slices.DeleteFunc(found, func(b blocker) bool {
			return !slices.ContainsFunc(here, func(o blocker) bool { return f.nodeOf(&o.step) == f.nodeOf(&b.step) })
		})
		if len(found) == 0 {
			break
		}
	}
	return found
}

// incidental reports whether r leads to a poll, by a goroutine that also receives in earnest.
func (f *finder) incidental(r route, routes []route) bool {
	polls := func(r route) bool { return r.last().Kind == outline.Recv && f.waits[r.last()] == nil }
	return polls(r) && slices.ContainsFunc(routes, func(s route) bool { return s.with(r) && !polls(s) })
}

// plainest keeps the best evidence for each node and mode.
func (f *finder) plainest(all []blocker) (kept []blocker) {
	type key struct {
		node
		mode         summary.Mode
		keeper, role ident.Class
	}
	index := map[key]int{}
	for _, b := range all {
		k := key{f.nodeOf(&b.step), b.Mode, b.keeper.Class, f.roleOf(&b.step).Class}
		if i, seen := index[k]; !seen {
			index[k], kept = len(kept), append(kept, b)
		} else if old := &kept[i]; old.Assumes.Weaker(b.Assumes) || !b.Assumes.Weaker(old.Assumes) && b.Trace.Plainer(old.Trace) {
			*old = b
		}
	}
	return kept
}

// behindTask returns what can hold up one task of a group, or one holder of a share.
func (f *finder) behindTask(w *wait, s *signals.Act) (found []blocker) {
	if s.Verb != signals.Spawn {
		for _, r := range f.routesTo(s) {
			if !w.pool || !f.lone(w, r) {
				found = append(found, f.behind(w, r)...)
			}
		}
		return found
	}
	for _, job := range s.Callees {
		for i := range job.Ops {
			b := blocker{kind: w.linkKind(), route: route{ops: []*alias.Op{&job.Ops[i]}, start: s.Op}, via: &job.Ops[i], signal: f.trace(s.Op)}
			if !starts(b.via) || f.waits[b.via] != nil {
				found = f.addSteps(found, w, b, b.via)
			}
		}
	}
	return found
}

func (w *wait) linkKind() record.LinkKind {
	if w.pool {
		return record.Shares
	}
	return record.Signals
}

// behind returns what can hold up the goroutine of a route, from when it owes the signal.
func (f *finder) behind(w *wait, r route) (found []blocker) {
	owes := f.debt(w, r)
	for level, via := range slices.Backward(r.ops) {
		b := blocker{kind: w.linkKind(), route: r, via: via, signal: f.trace(r.ops[level:]...)}
		if w.Verb == signals.Join {
			b.keeper, b.wrapped = f.keeper(w, r, via)
		}
		if owes != nil && w.pool && owes.Func == via.Func {
			b.signal = f.trace(owes)
		}
		if owes == nil || owes.Func != via.Func || owes.Deferred {
			found = f.addHeld(found, b)
		}
		for _, op := range before(via, func(op *alias.Op) bool { return owes != nil && owes.Beside(op) }) {
			if (!op.Beside(via) || via != r.last()) && op != owes && (w.any() || f.inTime(w, op, r)) {
				found = f.addSteps(found, w, b, op)
			}
		}
		if w.single(signals.Send) && !w.pool && f.repeats(via, w.Act) && !r.last().Comm.Ranges {
			found = f.addLater(found, w, b)
		}
		if owes != nil && owes.Func == via.Func {
			return found
		}
	}
	if w.pool && !f.inherits(w, r) {
		return nil
	}
	return found
}

// keeper reports whether the group of w is a field of another type than that whose
// method has via, and is signalled by that type's own method. It returns where that object is kept.
func (f *finder) keeper(w *wait, r route, via *alias.Op) (role ident.Role, wrapped bool) {
	if wrapper := r.last().Func.ID.Type; f.Made(w.Act) != nil && f.Made(w.Act).Func == w.Func || wrapper.Name == "" || wrapper != w.Func.ID.Type || wrapper == via.Func.ID.Type {
		return role, false
	}
	for _, at := range append(slices.Clone(r.ops), r.start) {
		if at != nil && role.Class.IsZero() {
			role = f.prog.Role(f.pathOf(r, at))
		}
	}
	role.Sole = !role.Class.IsZero()
	return role, true
}

// debt returns the op on whose account the route owes its signal, if that is on the way: it
// takes a share, adds to the group, or receives the request that has the channel.
func (f *finder) debt(w *wait, r route) *alias.Op {
	if !w.any() {
		return requested(f.Act(r.last()))
	}
	verb := w.Verb
	if !w.pool {
		verb = signals.Add
	}
	takers := f.Peers(w.Act, verb)
	for _, via := range slices.Backward(r.ops) {
		var owes *alias.Op
		for i := range via.Func.Ops {
			op := &via.Func.Ops[i]
			if op == via || !f.does(takers, op) || owes != nil && f.gives(w.signals, op) {
				continue // a later call that also gives back is taken to be even
			}
			if op.Dominates(via) || via.Deferred && via.Dominates(op) {
				owes = op
			}
		}
		if owes != nil {
			return owes
		}
	}
	return nil
}

// requested returns the receive with whose value the channel of a has come, or nil.
func requested(a *signals.Act) *alias.Op {
	if from := source(a.Op, a.Operand().Origin); from != nil && from.Kind == outline.Recv {
		return from
	}
	return nil
}

// inTime reports whether the goroutine of r can be at op while another waits on the channel of w.
func (f *finder) inTime(w *wait, op *alias.Op, r route) bool {
	if !r.owned || op.Func != r.top() || len(f.stepsOf(op)) == 0 {
		return !f.preamble(op, r)
	}
	made := f.Made(f.Act(r.last()))
	shared := made.Func != op.Func || op.Func.Has(func(o *alias.Op) bool { // until then nobody else has the new channel
		return o != op && (starts(o) || o.Kind == outline.Send || o.Kind == outline.Call && f.gives(w.cases, o)) && made.Precedes(o) && o.Precedes(op)
	})
	return shared && (f.waits[op] != nil || !f.preamble(op, r))
}

// preamble reports whether op comes before a loop that serves a channel.
// Its goroutine is past it by the time that others use the channel.
func (f *finder) preamble(op *alias.Op, r route) bool {
	serves := func(later *alias.Op) bool { return f.site(later).Communicates && f.site(later).Looped }
	if f.site(op).Looped || op.Deferred || len(f.stepsOf(op)) == 0 {
		return false
	}
	return op.Func != r.last().Func && serves(r.last()) || alias.Search{Goal: serves}.Finds(op.Func, op.Past())
}

func (f *finder) addSteps(found []blocker, w *wait, b blocker, op *alias.Op) []blocker {
	for _, s := range f.stepsOf(op) {
		lock := s.Target.Path
		if s.wait == nil && s.callback == nil {
			s.Target.Path = f.named(lock, b.route, b.via)
		}
		if s.Trace.Conditions() > routine || s.wait == nil && (f.prog.Class(s.Target.Path).IsZero() || s.Mode == summary.Ticket) {
			continue
		}
		// The callbacks of a helper are those of all its callers, and only a lasting group or pool has them all.
		if b.step = s; s.shared && (!w.any() || f.Made(w.Act) != nil && !w.pool) {
			b.Assumes |= assume.CallbackOfClass
		}
		if b.Assumes |= s.Trace.Assumes; b.kind == record.Left && s.Trace.Find(func(at *summary.Site) bool { return at.Branch }) != nil {
			b.Assumes |= assume.AnyBranch
		}
		if w.Verb == signals.Join && s.wait == nil && f.another(&s, lock, f.pathOf(b.route, b.via)) {
			b.Assumes |= assume.SameGroup
		}
		found = append(found, b)
	}
	return found
}

// another reports whether a task's step takes the lock of another object of the type that has its group.
// What an object calls through an interface is seldom itself.
func (f *finder) another(s *step, lock, group ident.Path) bool {
	if s.callback == nil {
		return f.apart(lock, group)
	}
	return s.method && group.Depth() > 0 && f.prog.Class(lock).Owner() == f.prog.Class(group).Owner()
}

// addHeld adds the locks under which the signal is given.
func (f *finder) addHeld(found []blocker, b blocker) []blocker {
	for _, state := range f.site(b.via).States {
		for _, h := range state.Held {
			h.Path = f.named(h.Path, b.route, b.via)
			b.step = step{Effect: summary.Effect{Op: summary.Take, Mode: h.Mode, Target: summary.Value{Path: h.Path}, Trace: h.Trace, Assumes: h.Assumes}}
			if !f.prog.Class(h.Path).IsZero() && h.Mode != summary.Ticket {
				found = append(found, b)
			}
		}
	}
	return found
}

// addLater adds the locks that a receiver takes once it has left its loop.
func (f *finder) addLater(found []blocker, w *wait, b blocker) []blocker {
	b.kind = record.Left
	for i, later := range b.via.After(nil) {
		if op := &b.via.Func.Ops[i]; (later && !f.site(op).Looped || op.Deferred) && !starts(op) {
			found = append(found, slices.DeleteFunc(f.addSteps(nil, w, b, op), func(b blocker) bool { return b.wait != nil })...)
		}
	}
	return found
}
