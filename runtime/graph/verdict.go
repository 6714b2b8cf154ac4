package graph

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Health is a verdict in a word or two. None says that a program is well: a
// snapshot judges only the locks and pools that are tracked, and the other waits
// that are proved endless.
type Health string

// The verdicts, worst first.
const (
	Deadlocked Health = "deadlocked"
	// StuckForGood says that some wait can never end, though there is no ring.
	StuckForGood Health = "stuck"
	Stalled      Health = "stalled"
	// AtRisk says that nothing is stuck now, but the order graph has a cycle.
	AtRisk Health = "at risk"
	// Unknown says that some fault could not have been seen.
	Unknown Health = "unknown"
	// Quiet says that no fault was found. Its summary says what was not judged.
	Quiet Health = "quiet"
)

// Settle is how long every wait in a ring must have lasted before a [Verdict]
// calls it a deadlock. A younger ring may be a hand-off under way, or an
// artefact of reading a program while it runs.
const Settle = 250 * time.Millisecond

// A Verdict is what is wrong at the moment of a snapshot.
type Verdict struct {
	Deadlocks []Report // and stuck waits
	Stalls    []Report
	// Unsettled says that there is a ring too young to judge; a snapshot taken
	// after [Settle] decides.
	Unsettled bool

	of Snapshot
	// cycles is of.Cycles, which is costly and which few callers need.
	cycles func() ([]Report, bool)
}

// Verdict judges the wait-for graph.
func (s Snapshot) Verdict() Verdict {
	v := Verdict{of: s, cycles: sync.OnceValues(s.Cycles)}
	w := newWaitFor(s)
	for _, r := range w.hangs() {
		young := slices.ContainsFunc(r.Waiters, func(g Goroutine) bool { return 0 < g.Wait.For && g.Wait.For < Settle })
		if young && r.Kind == Deadlock && !slices.ContainsFunc(s.Reports, r.sameRing) {
			v.Unsettled = true
		} else {
			v.Deadlocks = append(v.Deadlocks, r)
		}
	}
	if s.StallAfter > 0 && len(s.Refused) > 0 {
		v.Stalls = s.Stalls(s.StallAfter)
	} else if s.StallAfter > 0 {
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
		if j >= 0 && g.State == "" && !g.Exited && g.Wait == nil {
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

// Cycles is [Snapshot.Cycles], searched once.
func (v Verdict) Cycles() (cycles []Report, complete bool) {
	if v.cycles == nil {
		return nil, true
	}
	return v.cycles()
}

// Health returns the verdict in a word or two.
func (v Verdict) Health() Health {
	health, _ := v.judge()
	return health
}

// Summary returns the reason for the verdict in one line.
func (v Verdict) Summary() string {
	_, reason := v.judge()
	return reason
}

// Faults returns the verdict's reports of one kind, deadlock, stuck or stall,
// and how many goroutines they hold up.
func (v Verdict) Faults(kind Kind) (reports []Report, goroutines int) {
	for _, r := range slices.Concat(v.Deadlocks, v.Stalls) {
		if r.Kind != kind {
			continue
		}
		reports, goroutines = append(reports, r), goroutines+Count(r.Waiters)
		if kind != Stall {
			goroutines += Count(r.Holders) + r.Bystanders
		}
	}
	return reports, goroutines
}

// faultWords says how a verdict tells of each kind of fault, worst first.
var faultWords = []struct {
	kind       Kind
	health     Health
	verb, noun string
}{
	{Deadlock, Deadlocked, "stuck in", "deadlock"},
	{Stuck, StuckForGood, "stuck at", "endless wait"},
	{Stall, Stalled, "waiting for", "stalled lock"},
}

// judge names the worst fault, and counts all: a leak must not hide a stall.
func (v Verdict) judge() (worst Health, reason string) {
	var counts []string
	for _, words := range faultWords {
		if reports, goroutines := v.Faults(words.kind); len(reports) > 0 {
			worst = cmp.Or(worst, words.health)
			counts = append(counts, plural(goroutines, "goroutine")+" "+words.verb+" "+plural(len(reports), words.noun))
		}
	}
	if worst == "" {
		return v.judgeUnstuck()
	}
	return worst, strings.Join(counts, "; ")
}

// judgeUnstuck judges a snapshot that shows no deadlock and no stall.
func (v Verdict) judgeUnstuck() (Health, string) {
	switch cycles, complete := v.Cycles(); {
	case len(cycles) > 0:
		return AtRisk, "locks are taken in " + plural(len(cycles), "order") + " that can deadlock"
	case v.of.Untracked:
		return Unknown, "nothing is watched, because the build tag lockgraph_off compiles tracking out"
	case v.Unsettled:
		return Unknown, "goroutines have only just begun to wait for each other; look again"
	case v.of.StallAfter == 0:
		return Unknown, "no tracked lock or pool is deadlocked, but stalls are not watched (stall=0)"
	case !complete:
		return Unknown, "no tracked lock or pool is deadlocked or stalled, but their order is too tangled to judge"
	}
	return Quiet, "no tracked lock or pool is deadlocked or stalled; " + v.of.unjudged()
}

// unjudged tells of the waits for channels, WaitGroups and Conds, which may rightly take any time.
func (s Snapshot) unjudged() string {
	if s.Survey == nil {
		return "waits on channels and groups were not looked at"
	}
	locks, n := Index(s.Locks), s.Idle
	for _, g := range s.Goroutines {
		if g.Wait != nil && locks[g.Wait.Lock].Kind.Signalled() {
			n += 1 + g.More
		}
	}
	if n == 0 {
		return "no goroutine waits on a channel or group"
	}
	return "not judged: " + plural(n, "goroutine") + " waiting on channels and groups"
}
