package graph

import (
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
	w := newWaitFor(s)
	for _, r := range w.deadlocks() {
		young := slices.ContainsFunc(r.Waiters, func(g Goroutine) bool { return 0 < g.Wait.For && g.Wait.For < Settle })
		if young && !slices.ContainsFunc(s.Reports, r.sameRing) {
			v.Unsettled = true
		} else {
			v.Deadlocks = append(v.Deadlocks, r)
		}
	}
	if s.StallAfter > 0 {
		v.Stalls = w.stalls(s.StallAfter)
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
