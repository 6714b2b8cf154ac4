package graph

import (
	"cmp"
	"slices"
	"time"
)

// A Health is a verdict in one word.
type Health string

// The verdicts, worst first.
const (
	Deadlocked Health = "deadlocked"
	Stalled    Health = "stalled"
	Healthy    Health = "healthy"
)

// Settle is how long every wait in a ring must have lasted before a [Verdict]
// calls it a deadlock. A younger ring may be a hand-off under way, or an
// artefact of reading a program while it runs.
const Settle = 250 * time.Millisecond

// A Verdict is what is wrong at the moment of a snapshot.
type Verdict struct {
	Deadlocks []Report
	Stalls    []Report
	// Unsettled says that there is a ring too young to judge; a snapshot taken
	// after [Settle] decides.
	Unsettled bool
}

// Verdict judges the wait-for graph.
func (s Snapshot) Verdict() Verdict {
	var v Verdict
	for _, r := range s.Deadlocks() {
		young := slices.ContainsFunc(r.Waiters, func(g Goroutine) bool { return 0 < g.Wait.For && g.Wait.For < Settle })
		if young && !slices.ContainsFunc(s.Reports, r.sameRing) {
			v.Unsettled = true
		} else {
			v.Deadlocks = append(v.Deadlocks, r)
		}
	}
	if s.StallAfter > 0 {
		v.Stalls = s.Stalls(s.StallAfter)
	}
	for i := range v.Stalls {
		v.Stalls[i].recall(s.Reports)
	}
	return v
}

// recall tells what a stall's holders were doing when it was reported. A
// snapshot cannot know that itself without stopping the world.
func (r *Report) recall(reports []Report) {
	wait := r.Waiters[0].Wait
	for _, earlier := range slices.Backward(reports) {
		if earlier.Kind != Stall || earlier.Withdrawn || !earlier.wants(wait.Lock) || r.Time.Sub(earlier.Time) > wait.For {
			continue
		}
		if r.copyStates(earlier.Holders) {
			r.Notes = append(r.Notes, "what the holders do is as of "+earlier.Time.Format("15:04:05 MST")+", when the stall was reported")
		}
		return
	}
}

func (r *Report) copyStates(from []Goroutine) (copied bool) {
	for i := range r.Holders {
		g := &r.Holders[i]
		j := slices.IndexFunc(from, func(then Goroutine) bool { return then.ID == g.ID && (then.State != "" || then.Exited) })
		if j >= 0 && g.State == "" && g.Wait == nil {
			g.State, g.Stack, g.Exited = from[j].State, from[j].Stack, from[j].Exited
			copied = true
		}
	}
	return copied
}

// sameRing reports whether an earlier report is of this deadlock.
func (r Report) sameRing(earlier Report) bool {
	return earlier.Kind == Deadlock && !earlier.Withdrawn && slices.EqualFunc(r.Waiters, earlier.Waiters, func(a, b Goroutine) bool {
		return a.ID == b.ID && a.Wait != nil && b.Wait != nil && a.Wait.Lock == b.Wait.Lock
	})
}

// Health returns the verdict in one word.
func (v Verdict) Health() Health {
	switch {
	case len(v.Deadlocks) > 0:
		return Deadlocked
	case len(v.Stalls) > 0:
		return Stalled
	}
	return Healthy
}

// Summary returns the reason for the verdict in one line.
func (v Verdict) Summary() string {
	stopped, waiting := 0, 0
	for _, r := range v.Deadlocks {
		stopped += len(r.Waiters) + Count(r.Holders) + r.Bystanders
	}
	for _, r := range v.Stalls {
		waiting += Count(r.Waiters)
	}
	switch {
	case stopped > 0:
		return plural(stopped, "goroutine") + " stuck in " + plural(len(v.Deadlocks), "deadlock")
	case waiting > 0:
		return plural(waiting, "goroutine") + " waiting for " + plural(len(v.Stalls), "stalled lock")
	}
	return "no deadlock and no stall"
}

// A Use is who holds and who waits for one lock.
type Use struct {
	Lock Lock
	// Holders and Waiters are merged by [Group]. Each holder's Holds has only
	// its holds of this lock, and each waiter's is empty.
	Holders, Waiters []Goroutine
	// Longest is the longest wait.
	Longest time.Duration
}

// Uses returns the use of every pool, and of every lock that is held or waited
// for, longest wait first.
func (s Snapshot) Uses() []Use {
	locks, uses := Index(s.Locks), map[LockID]*Use{}
	use := func(id LockID) *Use {
		if uses[id] == nil {
			uses[id] = &Use{Lock: locks.Get(id)}
		}
		return uses[id]
	}
	for _, l := range s.Locks {
		if l.Kind == Pool {
			use(l.ID)
		}
	}
	for _, g := range s.Goroutines {
		for _, h := range g.Holds {
			use(h.Lock).addHolder(g, h)
		}
		if g.Wait != nil {
			u := use(g.Wait.Lock)
			u.Waiters = append(u.Waiters, Goroutine{ID: g.ID, More: g.More, Wait: g.Wait})
			u.Longest = max(u.Longest, g.Wait.For)
		}
	}
	return sortedUses(uses)
}

func (u *Use) addHolder(g Goroutine, h Hold) {
	if last := len(u.Holders) - 1; last >= 0 && u.Holders[last].ID == g.ID {
		u.Holders[last].Holds = append(u.Holders[last].Holds, h)
		return
	}
	g.Holds = []Hold{h}
	u.Holders = append(u.Holders, g)
}

func sortedUses(byLock map[LockID]*Use) []Use {
	uses := make([]Use, 0, len(byLock))
	for _, u := range byLock {
		u.Holders, u.Waiters = Group(u.Holders), Group(u.Waiters)
		uses = append(uses, *u)
	}
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(cmp.Compare(b.Longest, a.Longest), cmp.Compare(len(b.Waiters), len(a.Waiters)),
			cmp.Compare(a.Lock.Name, b.Lock.Name), cmp.Compare(a.Lock.ID, b.Lock.ID))
	})
	return uses
}
