// Package waits finds goroutines that hold a lock while they wait for others
// that need it. It reads the record's graph of sites.
//
// In
//
//	func (p *Pool) Close() { p.mu.Lock(); p.workers.Wait(); p.mu.Unlock() }
//	func (p *Pool) work()  { defer p.workers.Done(); p.mu.Lock(); p.mu.Unlock() }
//
// the Wait is made with Pool.mu held. Its peers are the operations that can end
// it, here the one Done. That runs after a site of the same goroutine that takes
// Pool.mu, so the wait is a stall. One such peer stalls a WaitGroup; a channel or
// a Cond is stalled only if all its peers are held up.
package waits

import (
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A stall is a wait under a lock that the other side needs.
type stall struct {
	wait *operation
	held summary.Hold
	peer peer
}

// A peer is the other side of a wait, with its need of the lock.
type peer struct {
	trace *summary.Trace // to the operation that ends the wait
	take  *summary.Trace
	after bool // it takes the lock once it has stopped receiving
}

// A site is one of a function's.
type site struct {
	*record.Site
	fn *record.Func
}

type finder struct {
	prog       *program.Program
	sites      map[token.Position]site
	ops        map[ident.Class][]operation
	takes      map[*record.Site][]summary.Effect
	incomplete bool // a bound may have hidden on which channel some operation is
}

// Find returns the waits that cannot end while their lock is held. All that can
// end a wait must be in funcs.
func Find(prog *program.Program, funcs []*record.Func) (found []record.Stall) {
	f := &finder{prog: prog, sites: map[token.Position]site{}, ops: map[ident.Class][]operation{}, takes: map[*record.Site][]summary.Effect{}}
	waits := f.underLocks(funcs)
	if len(waits) == 0 {
		return nil
	}
	f.gather(funcs)
	var stalls []stall
	for _, cases := range statements(waits) {
		for _, h := range cases[0].Held {
			if peer, ok := f.stalled(cases, h); ok {
				stalls = append(stalls, stall{&cases[0], h, peer})
			}
		}
	}
	for _, s := range f.distinct(stalls) {
		found = append(found, f.recorded(s))
	}
	return found
}

// huge is the size from which a buffer is meant never to fill.
const huge = 1 << 16

func (f *finder) recorded(s stall) record.Stall {
	assumes := (s.held.Assumes | s.wait.Assumes | s.wait.Target.Assumes) &^ assume.OfInstances
	if assumes |= s.wait.Trace.Assumes; s.wait.Trace.Conditions() > routine {
		assumes |= assume.ManyConditions
	}
	if s.wait.Op != summary.Wait {
		assumes |= assume.OnlyPeers
	}
	if traits := f.prog.Traits(f.prog.Class(s.wait.Target.Path)); s.wait.Op == summary.Send && (!traits.Made || traits.Buffer >= huge) {
		assumes |= assume.FullBuffer
	}
	return record.Stall{
		Held: record.Op{Class: f.prog.Class(s.held.Path), Mode: s.held.Mode, Trace: s.held.Trace},
		Wait: s.wait.Trace, Peer: s.peer.trace, Take: s.peer.take, After: s.peer.after, Assumes: assumes,
	}
}

// underLocks returns the operations that can block while a lock is held.
func (f *finder) underLocks(funcs []*record.Func) (waits []operation) {
	for s := range sitesOf(funcs) {
		for _, state := range s.States {
			if len(state.Held) == 0 {
				continue
			}
			for _, op := range f.operations(s, state.Held) {
				if op.Assumes |= state.Assumes; len(op.Held) > 0 && !op.Async && op.Comm.Cases > 0 && !state.Facts.Contradicts(op.When) {
					waits = append(waits, op)
				}
			}
		}
	}
	return waits
}

// distinct keeps, for each wait and class of lock, the holder nearest to the wait.
func (f *finder) distinct(stalls []stall) []stall {
	type key struct {
		wait token.Position
		lock ident.Class
	}
	seen := map[key]bool{}
	slices.SortStableFunc(stalls, func(a, b stall) int { return a.wait.Trace.Compare(b.wait.Trace) })
	return slices.DeleteFunc(stalls, func(s stall) bool {
		k := key{s.wait.Trace.Last.Position, f.prog.Class(s.held.Path)}
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// statements groups the waits that are cases of one select, and leaves out the
// selects of which a case is unknown.
func statements(waits []operation) (groups [][]operation) {
	type statement struct {
		site *record.Site
		last token.Position
	}
	index := map[statement]int{}
	for _, w := range waits {
		key := statement{w.Site, w.Trace.Last.Position}
		i, seen := index[key]
		if !seen {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		if !slices.ContainsFunc(groups[i], func(v operation) bool { return v.Op == w.Op && v.Target.Path == w.Target.Path }) {
			groups[i] = append(groups[i], w)
		}
	}
	return slices.DeleteFunc(groups, func(g []operation) bool { return len(g) < g[0].Comm.Cases })
}

// stalled reports whether no case can go on while h is held.
func (f *finder) stalled(cases []operation, h summary.Hold) (first peer, ok bool) {
	for i := range cases {
		other, ok := f.stalledCase(&cases[i], h)
		if !ok {
			return peer{}, false
		}
		if i == 0 {
			first = other
		}
	}
	return first, true
}

func (f *finder) stalledCase(w *operation, h summary.Hold) (found peer, ok bool) {
	class := f.prog.Class(w.Target.Path)
	sets := func(op operation) bool { return op.Comm.Limit && op.Op == summary.Done }
	if !f.relevant(w, h, class) || w.Comm.Limit && (!w.Looped || !slices.ContainsFunc(f.ops[class], sets)) {
		return peer{}, false
	}
	q := question{lock: f.prog.Class(h.Path), held: h, role: f.prog.Role(h.Path), wait: w, buffered: f.prog.Traits(class).Buffer > 0}
	var free []operation
	heldUp := map[*record.Func]bool{}
	for _, op := range f.ops[class] {
		if !ends(op.Op, w.Op) || op.Comm.Limit {
			continue
		}
		other, needs := f.needs(&op, &q)
		if !needs {
			free = append(free, op)
			continue
		}
		if heldUp[op.fn] = heldUp[op.fn] || !op.Async; !ok {
			found, ok = other, true
		}
	}
	// One peer is enough to end the wait, unless it is a WaitGroup's. A poll is no
	// peer of its own, beside an operation of its goroutine that is held up.
	another := func(op operation) bool {
		return op.Async || op.Comm.Cases > 0 || op.Op != summary.Recv || !heldUp[op.fn]
	}
	return found, ok && (w.Op == summary.Wait || !slices.ContainsFunc(free, another))
}

func ends(peer, wait summary.Op) bool {
	switch wait {
	case summary.Send:
		return peer == summary.Recv
	case summary.Recv:
		return peer == summary.Send || peer == summary.Close
	case summary.Wait:
		return peer == summary.Done
	default:
		return peer == summary.CondSignal
	}
}

// relevant reports whether enough is known of the lock and of what is waited for.
func (f *finder) relevant(w *operation, h summary.Hold, class ident.Class) bool {
	lock := f.prog.Class(h.Path)
	use, _ := f.prog.Use(class)
	switch {
	case !h.Own || h.Mode == summary.Ticket || lock.IsZero() || class.IsZero():
		return false
	case w.Op != summary.Wait && (use.Reachable || class.Pkg != w.At.Pkg || f.incomplete):
		return false
	case lock.Owner() == class.Owner() && w.Target.Path.Depth() > 0 && h.Path.Depth() > 0 && !h.Path.Object().Same(w.Target.Path.Parent()):
		return false // the lock of one object says nothing about the peers of another
	}
	return w.Op != summary.CondWait || f.besideCond(w, lock)
}

// besideCond reports whether the lock is known not to be the one that Wait releases.
func (f *finder) besideCond(w *operation, lock ident.Class) bool {
	locker := f.prog.Select(f.prog.Select(w.Target, ident.CondStep), ident.LockerStep)
	own, _ := f.prog.Canonical(locker, summary.Write)
	return !slices.Contains(own.Path.Steps(0), ident.CondStep) && !f.prog.Class(own.Path).IsZero() && f.prog.Class(own.Path) != lock
}
