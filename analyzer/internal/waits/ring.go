package waits

import (
	"cmp"
	"iter"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An arc says that whoever waits for one node can be kept waiting by a goroutine that is parked at another.
type arc struct {
	from, to node
	record.Link
	assumes assume.Set

	fromRole, toRole ident.Role
	gates            []ident.Class
	blocker          *blocker // if from is a wait
}

// stalls returns the rings that have a wait. The graph is that of the lock order, with
// arcs from each lock to the waits made under it, and from each wait to its blockers.
func (f *finder) stalls() (found []record.Stall) {
	arcs := f.underLocks()
	for _, w := range f.all {
		arcs = f.addBlockers(arcs, w)
	}
	arcs = onCycles(append(arcs, f.orderArcs(arcs)...))
	slices.SortStableFunc(arcs, func(a, b *arc) int {
		return cmp.Or(compareBools(a.blocker != nil, b.blocker != nil), a.Parked.Trace.Compare(b.Parked.Trace))
	})
	seen := map[[2]node]bool{}
	likely := slices.DeleteFunc(slices.Clone(arcs), func(a *arc) bool { return !a.assumes.Likely() })
	for _, round := range [][]*arc{likely, arcs} { // so that no guess hides a ring
		for ring := range rings(round, seen) {
			if stall, ok := f.judge(ring); ok {
				for _, a := range ring {
					seen[[2]node{a.from, a.to}] = a.to.wait != nil
				}
				found = append(found, stall...)
			}
		}
	}
	return found
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func onCycles(arcs []*arc) []*arc {
	component := graph.Components(func(yield func(from, to node) bool) {
		for i := 0; i < len(arcs) && yield(arcs[i].from, arcs[i].to); i++ {
		}
	})
	return slices.DeleteFunc(arcs, func(a *arc) bool {
		return a.from != a.to && (component[a.from] == 0 || component[a.from] != component[a.to])
	})
}

// rings iterates over a shortest ring for each arc to a wait, but for those that are seen by then.
func rings(arcs []*arc, seen map[[2]node]bool) iter.Seq[[]*arc] {
	return func(yield func([]*arc) bool) {
		search, ids := graph.Search[*arc]{Written: func(graph.LockID) bool { return false }}, map[node]graph.LockID{}
		var firsts []*graph.Arc[*arc]
		for _, a := range arcs {
			searched := a.searched(ids)
			if search.Add(searched); a.to.wait != nil {
				firsts = append(firsts, searched)
			}
		}
		for _, first := range firsts {
			if seen[[2]node{first.Edge.from, first.Edge.to}] {
				continue
			}
			if ring := search.Cycle(first); ring != nil && !yield(ring) {
				return
			}
		}
	}
}

func (a *arc) searched(ids map[node]graph.LockID) *graph.Arc[*arc] {
	id := func(n node) graph.LockID {
		if ids[n] == 0 {
			ids[n] = graph.LockID(len(ids) + 1)
		}
		return ids[n]
	}
	role := func(r ident.Role) int {
		if !r.Sole {
			return 0
		}
		return int(id(classNode(r.Class)))
	}
	s := &graph.Arc[*arc]{
		Edge: a, From: id(a.from), To: id(a.to), FromRole: role(a.fromRole), ToRole: role(a.toRole),
		FromMode: order.Mode(a.Has.Mode), ToMode: order.Mode(a.Parked.Mode),
	}
	for _, class := range a.gates {
		s.Gates = append(s.Gates, id(classNode(class)))
	}
	return s
}

func classNode(class ident.Class) node { return node{lock: record.Node{Class: class}} }

// orderArcs returns the lock order, if a ring can pass through a lock.
func (f *finder) orderArcs(others []*arc) (arcs []*arc) {
	if !slices.ContainsFunc(others, func(a *arc) bool { return a.from.wait == nil }) {
		return nil
	}
	for _, l := range f.prog.View {
		for _, e := range l.Edges.Get() {
			if e.From.Class == e.To.Class || e.Implied || !e.Assumes.Likely() || e.To.Trace.Conditions() > routine {
				continue
			}
			a := &arc{from: classNode(e.From.Class), to: classNode(e.To.Class), assumes: e.Assumes, fromRole: e.From.Role, toRole: e.To.Role}
			a.Has = record.Op{Class: e.From.Class, Mode: e.From.Mode, Trace: e.From.Trace}
			a.Parked = record.Op{Class: e.To.Class, Mode: e.To.Mode, Trace: e.To.Trace}
			for _, gate := range e.Gates {
				if gate.Kind == record.Exclusive {
					a.gates = append(a.gates, gate.Class)
				}
			}
			arcs = append(arcs, a)
		}
	}
	return arcs
}

// addBlockers adds the arcs that leave a wait.
func (f *finder) addBlockers(arcs []*arc, w *wait) []*arc {
	var assumes assume.Set
	switch {
	case w.any():
	case w.Vague() || slices.ContainsFunc(w.cases, func(a *signals.Act) bool { return a.Vague() || slices.ContainsFunc(f.Objects(a), fromOutside) }):
		return arcs
	case !w.complete:
		assumes = assume.OnlyPeers
	}
	for _, a := range w.cases {
		if room := f.room(a); a.Verb == signals.Send && !w.pool && room > 0 {
			// A buffer fills only if the sends are not rationed, one for each channel.
			if slices.ContainsFunc(f.Answers(a), func(r *signals.Act) bool { return !f.serves(r) }) {
				return arcs
			} else if room >= hugeRoom {
				assumes |= assume.FullBuffer
			}
		}
	}
	if w.pool {
		assumes |= assume.FullPool
	}
	for _, b := range f.blockers(w) {
		a := &arc{from: node{wait: w}, to: f.nodeOf(&b.step), assumes: assumes | b.Assumes&^assume.OfInstances, blocker: &b}
		a.Kind, a.Has.Trace, a.Parked = b.kind, b.signal, record.Op{Class: a.to.lock.Class, Mode: b.Mode, Trace: b.Trace}
		a.fromRole, a.toRole = b.keeper, f.roleOf(&b.step)
		arcs = append(arcs, a)
	}
	return arcs
}

// roleOf returns where the object of a step is kept. Each place tells its group from the others.
func (f *finder) roleOf(s *step) ident.Role {
	role := f.prog.Role(s.Target.Path)
	role.Sole = role.Sole || s.wait != nil && !role.Class.IsZero()
	return role
}

// hugeRoom is the size from which a buffer is meant never to fill.
const hugeRoom = 1 << 16

// serves reports whether a receive is made again and again on one channel.
func (f *finder) serves(r *signals.Act) bool {
	return r.Site != 0 && f.effect(r.Op).Comm.Looped
}

// underLocks returns an arc for each lock and each wait that is made under it.
func (f *finder) underLocks() (arcs []*arc) {
	for _, fn := range f.Funcs {
		for i := range fn.Ops {
			op := &fn.Ops[i]
			if i > 0 && op.Beside(&fn.Ops[i-1]) {
				continue
			}
			for _, state := range f.site(op).States {
				if len(state.Held) > 0 && slices.ContainsFunc(f.stepsOf(op), func(s step) bool { return s.wait != nil }) {
					arcs = f.addWaits(arcs, op, &state)
				}
			}
		}
	}
	return arcs
}

func (f *finder) addWaits(arcs []*arc, op *alias.Op, state *record.State) []*arc {
	for _, s := range f.expand(op, state.Held) {
		if s.wait == nil || state.Facts.Contradicts(s.When) {
			continue
		}
		for _, h := range s.Held {
			if !f.keepsOut(&s, h) {
				continue
			}
			a := &arc{from: classNode(f.prog.Class(h.Path)), to: node{wait: s.wait}, fromRole: f.prog.Role(h.Path), toRole: f.roleOf(&s)}
			a.Has, a.Parked.Trace = record.Op{Class: a.from.lock.Class, Mode: h.Mode, Trace: h.Trace}, s.Trace
			a.assumes = (h.Assumes|s.Assumes|state.Assumes|s.Target.Assumes)&^assume.OfInstances | s.Trace.Assumes
			if s.Trace.Conditions() > routine {
				a.assumes |= assume.ManyConditions
			}
			if f.buffers(s.wait) && !f.steady(s.Trace) {
				a.assumes |= assume.FullBuffer
			}
			if s.shared {
				a.assumes |= assume.CallbackOfClass
			}
			arcs = append(arcs, a)
		}
	}
	return arcs
}

// keepsOut reports whether a wait is one during which the lock h stays held, and can matter to the other side.
func (f *finder) keepsOut(s *step, h summary.Hold) bool {
	w, lock := s.wait, f.prog.Class(h.Path)
	switch {
	case !h.Own || h.Mode == summary.Ticket || lock.IsZero():
		return false
	case s.callback == nil && f.apart(h.Path, s.Target.Path):
		return false // the lock of one object says nothing about the peers of another
	case w.Verb == signals.Sleep:
		return f.besideCond(s, lock)
	case w.Verb == signals.Spawn:
		return f.looped(s.Trace)
	case f.buffers(w):
		return !once(s.Trace.Site, h)
	}
	return true
}

// apart reports whether a lock and an awaited object are fields of one type, and are reached through different objects.
func (f *finder) apart(lock, awaited ident.Path) bool {
	return awaited.Depth() > 0 && lock.Depth() > 0 && f.prog.Class(lock).Owner() == f.prog.Class(awaited).Owner() && !lock.Object().Same(awaited.Parent())
}

// besideCond reports whether the lock is known not to be the one that Wait releases.
func (f *finder) besideCond(s *step, lock ident.Class) bool {
	locker := f.prog.Select(f.prog.Select(s.Target, ident.CondStep), ident.LockerStep)
	own, _ := f.prog.Canonical(locker, summary.Write)
	return !slices.Contains(own.Path.Steps(0), ident.CondStep) && !f.prog.Class(own.Path).IsZero() && f.prog.Class(own.Path) != lock
}

// once reports whether the waiter passes a test of a flag that it then changes, so
// that it comes to the wait only once.
func once(at *summary.Site, h summary.Hold) bool {
	return at.When.Any(func(c *summary.Condition) bool {
		return !c.Value.IsZero() && slices.ContainsFunc(h.Trace.Last.Sets, func(s summary.Setting) bool { return s.Field == c.Field && s.Value != c.Value })
	})
}

// steady reports whether every step runs each time its function or loop does.
func (f *finder) steady(t *summary.Trace) bool {
	return t.Find(func(s *summary.Site) bool { return s.Branch && !f.site(f.placed[placeOf(s)]).EveryTurn }) == nil
}

func (f *finder) looped(t *summary.Trace) bool {
	return t.Find(func(s *summary.Site) bool { return f.site(f.placed[placeOf(s)]).Looped }) != nil
}
