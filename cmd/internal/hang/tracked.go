package hang

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A tracking is what a tracker has seen of the locks. That takes the place of what the stacks suggest.
type tracking struct {
	dump    *dump.Dump
	program *stacks.Program
	locks   graph.LockIndex
	seen    map[graph.GoroutineID]graph.Goroutine
}

// newTracking gives the goroutines their true holds and waits. A lock's ID stands for its address.
func newTracking(d *dump.Dump, r *stacks.Reading) *tracking {
	t := &tracking{dump: d, program: r.Program, seen: map[graph.GoroutineID]graph.Goroutine{}}
	if d.Snapshot == nil {
		return t
	}
	t.locks = graph.Index(d.Snapshot.Locks)
	for _, g := range d.Snapshot.Goroutines {
		t.seen[g.ID] = g
	}
	var untracked []stacks.Lock // such as a Once
	for _, g := range r.Goroutines {
		if w := t.seen[graph.GoroutineID(g.ID)].Wait; w != nil && !t.locks[w.Lock].Kind.Signalled() {
			g.Wait, g.Waited = new(t.claim(w.Lock, w.Mode, w.Stack)), max(g.Waited, w.For)
			if g.Await != nil {
				g.Shape = new(*g.Shape)
				g.Await = nil
			}
		} else if g.Wait != nil {
			untracked = append(untracked, g.Wait.Lock)
		}
	}
	for _, g := range r.Goroutines {
		g.Holds, g.Passing = slices.DeleteFunc(g.Holds, func(h stacks.Claim) bool { return !slices.ContainsFunc(untracked, h.Lock.Resembles) }), nil
		for _, h := range t.seen[graph.GoroutineID(g.ID)].Holds {
			g.Holds = append(g.Holds, t.claim(h.Lock, h.Mode, h.Stack))
		}
	}
	return t
}

func (t *tracking) claim(id graph.LockID, mode graph.Mode, stack graph.Stack) stacks.Claim {
	name, _ := t.program.Locked(stack.Site())
	return stacks.Claim{Lock: stacks.Lock{Name: name, Kind: t.locks[id].Kind, Addr: uint64(id)}, Mode: mode, Stack: t.program.Shown(stack)}
}

// apply adds the rest to a scene.
func (t *tracking) apply(s *scene) {
	if t.dump.Snapshot == nil {
		return
	}
	for _, in := range s.instances {
		if l, tracked := t.locks[graph.LockID(in.Addr)]; tracked {
			in.tracked = &l
		}
	}
	surveyed, alive := t.dump.Snapshot.Survey.Index(), map[graph.GoroutineID]bool{}
	for _, a := range s.actors {
		a.surveyed, alive[a.id] = surveyed[a.id], true
		a.suspect, a.Test = slices.ContainsFunc(t.dump.Tests, a.surveyed.Serves), a.Test || a.surveyed.IsTest
		for _, h := range a.holds {
			t.judge(h)
		}
	}
	for _, g := range t.dump.Snapshot.Goroutines {
		for _, h := range g.Holds {
			if in := s.byAddr[uint64(h.Lock)]; in != nil && !alive[g.ID] {
				t.leave(in, g, h)
			}
		}
	}
}

// judge settles whether a hold may have been handed off. A wait that is proved endless leaves no
// doubt. Otherwise the source decides, if it shows the lock's class.
func (t *tracking) judge(h *claim) {
	h.tracked, _ = t.seen[h.actor.id].Holding(graph.LockID(h.of.Addr))
	if name, handedOff := t.program.Locked(h.tracked.Stack.Site()); name != "" {
		h.tracked.MaybeHandedOff = handedOff
	}
	if h.of.tracked != nil && len(h.of.waits) > 0 && (h.of.waits[0].actor.Leaked || t.dump.Asleep()) {
		h.tracked.MaybeHandedOff, h.of.tracked.HandedOff = false, false
	}
}

// leave notes the hold of a goroutine that has ended.
func (t *tracking) leave(in *instance, g graph.Goroutine, h graph.Hold) {
	if in.tracked == nil || in.tracked.Kind == graph.Pool || len(in.waits) == 0 {
		return
	}
	_, handedOff := t.program.Locked(h.Stack.Site())
	in.left = fmt.Sprintf("which %s took at %s and kept when it ended", g, h.Stack.Site())
	in.abandoned = in.waits[0].actor.Leaked || t.dump.Asleep() || !handedOff && !in.tracked.HandedOff && !h.MaybeHandedOff
}
