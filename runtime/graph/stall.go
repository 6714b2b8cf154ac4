package graph

import (
	"slices"
	"time"
)

// Bounds on one stall's report, so that many stalls behind one crowd, or behind
// one holder of many locks, still cost about linear time.
const (
	maxStallHolders = 32 // how far it follows the chain of holders
	maxStallHolds   = 32 // beyond which it keeps only a holder's wanted holds
)

// Stalls returns one report for each lock that some goroutine has waited for
// at least as long as after, longest wait first. Waits that a deadlock explains
// are left out. So are those for signals, which may rightly take any time; but with
// after zero, it describes every other wait. Callers that have been giving up on one hold count as one wait.
func (s Snapshot) Stalls(after time.Duration) []Report {
	return newWaitFor(s.withRefused(after)).stalls(after)
}

// withRefused adds the callers that have been giving up for that long as waiters.
// They hold nothing, so they are part of no ring.
func (s Snapshot) withRefused(after time.Duration) Snapshot {
	old := slices.DeleteFunc(slices.Clone(s.Refused), func(g Goroutine) bool { return g.Wait == nil || g.Wait.For < after })
	s.Goroutines = append(slices.Clip(s.Goroutines), old...)
	return s
}

func (w *waitFor) stalls(after time.Duration) []Report {
	var reports []Report
	obstacles := obstacles{w, map[int]*obstacle{}}
	for lock, waiters := range w.waitersByLock() {
		if after > 0 && w.locks[lock].Kind.Signalled() {
			continue
		}
		if slices.ContainsFunc(waiters, func(n int) bool { return w.goroutines[n].waited() >= after }) {
			r := Report{Kind: Stall, Time: w.time, Waiters: Group(w.entries(waiters)), Holders: obstacles.before(waiters)}
			r.describe(w.locks.Get)
			reports = append(reports, r)
		}
	}
	slices.SortFunc(reports, func(a, b Report) int { return longestFirst(a.Waiters[0], b.Waiters[0]) })
	return reports
}

// waitersByLock returns the goroutines that wait but are not deadlocked.
func (w *waitFor) waitersByLock() map[LockID][]int {
	deadlocked := w.set(w.deadlocked)
	waiters := map[LockID][]int{}
	for n, g := range w.goroutines {
		if g.Wait != nil && !deadlocked[n] {
			waiters[g.Wait.Lock] = append(waiters[g.Wait.Lock], n)
		}
	}
	return waiters
}

// An obstacle is what stands before one queue.
type obstacle struct {
	holders []Goroutine // merged by Group
	queues  []int       // in which those, or a queued writer, wait in turn
}

// obstacles remembers the obstacle of each queue.
type obstacles struct {
	*waitFor
	known map[int]*obstacle
}

// before returns the holders of the lock that the waiters want, then the
// holders of what those wait for, and so on.
func (o obstacles) before(waiters []int) (found []Goroutine) {
	queues, listed := o.queuesOf(waiters), map[GoroutineID]bool{}
	for i := 0; i < len(queues) && len(found) < maxStallHolders; i++ {
		next := o.of(queues[i])
		for _, g := range next.holders {
			if !listed[g.ID] {
				listed[g.ID], found = true, append(found, g)
			}
		}
		for _, q := range next.queues[:min(len(next.queues), maxStallHolders)] {
			if !slices.Contains(queues, q) {
				queues = append(queues, q)
			}
		}
	}
	return found
}

func (o obstacles) of(node int) *obstacle {
	if o.known[node] == nil {
		o.known[node] = &obstacle{Group(o.holders(node)), o.queuesOf(o.next[node])}
	}
	return o.known[node]
}

// holders returns the goroutines that hold what a queue wants, each once.
func (w *waitFor) holders(node int) (holders []Goroutine) {
	q, _ := w.queueAt(node)
	for i, h := range q.holds {
		g := w.goroutines[w.next[node][i]]
		again := i > 0 && w.next[node][i] == w.next[node][i-1]
		switch many := len(g.Holds) > maxStallHolds; {
		case many && again:
			last := &holders[len(holders)-1]
			last.Holds = append(last.Holds, *h)
		case many:
			g.Holds = []Hold{*h}
			holders = append(holders, g)
		case !again:
			holders = append(holders, g)
		}
	}
	return holders
}

// queuesOf returns the queues in which some goroutines wait.
func (w *waitFor) queuesOf(goroutines []int) (queues []int) {
	for _, n := range goroutines {
		queues = append(queues, w.next[n]...)
	}
	slices.Sort(queues)
	return slices.Compact(queues)
}
