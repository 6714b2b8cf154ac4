// Package waits finds goroutines that hold a lock while they wait for others
// that need it.
package waits

import (
	"go/token"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/flow"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Stall is a wait under a lock that the other side needs.
type Stall struct {
	Wait link.Wait
	Held summary.Hold
	Peer Peer
}

// A Peer is the other side of a wait, with its need of the lock.
type Peer struct {
	Trace *summary.Trace // to the operation that ends the wait
	Take  *summary.Trace
	After bool // it takes the lock once it has stopped receiving
}

type finder struct {
	world *summary.World
	sites map[token.Pos]*flow.Site
	ops   map[ident.Class][]operation
	takes map[*flow.Site][]summary.Effect
}

// Find returns the waits that cannot end while their lock is held. All that can
// end a wait must be in funcs.
func Find(world *summary.World, funcs []*flow.Func, waits []link.Wait) (stalls []Stall) {
	if len(waits) == 0 {
		return nil
	}
	f := &finder{world: world, sites: map[token.Pos]*flow.Site{}, ops: map[ident.Class][]operation{}, takes: map[*flow.Site][]summary.Effect{}}
	f.gather(funcs)
	for _, cases := range statements(waits) {
		for _, h := range cases[0].Held {
			if peer, ok := f.stalled(cases, h); ok {
				stalls = append(stalls, Stall{cases[0], h, peer})
			}
		}
	}
	return f.distinct(stalls)
}

// distinct keeps, for each wait and class of lock, the holder nearest to the wait.
func (f *finder) distinct(stalls []Stall) []Stall {
	type key struct {
		wait token.Position
		lock ident.Class
	}
	seen := map[key]bool{}
	slices.SortStableFunc(stalls, func(a, b Stall) int { return a.Wait.Trace.Compare(b.Wait.Trace) })
	return slices.DeleteFunc(stalls, func(s Stall) bool {
		k := key{s.Wait.Trace.Last().Position, f.world.Class(s.Held.Path)}
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// statements groups the waits that are cases of one select, and leaves out the
// selects of which a case is unknown.
func statements(waits []link.Wait) (groups [][]link.Wait) {
	type statement struct {
		site *flow.Site
		last token.Position
	}
	index := map[statement]int{}
	for _, w := range waits {
		key := statement{w.Site, w.Trace.Last().Position}
		i, seen := index[key]
		if !seen {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		if !slices.ContainsFunc(groups[i], func(v link.Wait) bool { return v.Op == w.Op && v.Target.Path == w.Target.Path }) {
			groups[i] = append(groups[i], w)
		}
	}
	return slices.DeleteFunc(groups, func(g []link.Wait) bool { return len(g) < g[0].Comm.Cases })
}

// stalled reports whether no case can go on while h is held.
func (f *finder) stalled(cases []link.Wait, h summary.Hold) (first Peer, ok bool) {
	for i := range cases {
		peer, ok := f.stalledCase(&cases[i], h)
		if !ok {
			return Peer{}, false
		}
		if i == 0 {
			first = peer
		}
	}
	return first, true
}

func (f *finder) stalledCase(w *link.Wait, h summary.Hold) (found Peer, ok bool) {
	class := f.world.Class(w.Target.Path)
	if !f.relevant(w, h, class) {
		return Peer{}, false
	}
	q := question{lock: f.world.Class(h.Path), held: h, role: f.world.Role(h.Path), wait: w, buffered: f.world.Traits(class).Buffered}
	for _, op := range f.ops[class] {
		if !ends(op.Op, w.Op) {
			continue
		}
		peer, needs := f.needs(&op, &q)
		if !needs && w.Op != summary.Wait {
			return Peer{}, false // one peer is enough to end the wait, unless it is a WaitGroup's
		}
		if needs && !ok {
			found, ok = peer, true
		}
	}
	return found, ok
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
func (f *finder) relevant(w *link.Wait, h summary.Hold, class ident.Class) bool {
	lock := f.world.Class(h.Path)
	use, _ := f.world.Use(class)
	switch {
	case !h.Own || h.Mode == summary.Ticket || lock.IsZero() || class.IsZero():
		return false
	case w.Op != summary.Wait && (use.Reachable || class.Pkg != w.Site.Where().Pkg):
		return false
	case owner(lock) == owner(class) && w.Target.Path.Depth() > 0 && h.Path.Depth() > 0 && !h.Path.Object().Same(w.Target.Path.Parent()):
		return false // the lock of one object says nothing about the peers of another
	}
	return w.Op != summary.CondWait || f.besideCond(w, lock)
}

// besideCond reports whether the lock is known not to be the one that Wait releases.
func (f *finder) besideCond(w *link.Wait, lock ident.Class) bool {
	locker := f.world.Select(f.world.Select(w.Target, ident.CondStep), ident.LockerStep)
	own := f.world.Canonical(summary.Lock{Path: locker.Path}).Path
	return !slices.Contains(own.Steps(0), ident.CondStep) && !f.world.Class(own).IsZero() && f.world.Class(own) != lock
}

func owner(c ident.Class) ident.Class {
	return ident.Class{Pkg: c.Pkg, Name: c.Name[:strings.LastIndexByte(c.Name, '.')+1]}
}
