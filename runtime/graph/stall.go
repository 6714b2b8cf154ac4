package graph

import (
	"slices"
	"time"
)

// maxStallHolders bounds how far a stall's report follows the chain of holders.
const maxStallHolders = 32

// Stalls returns one report for each lock that some goroutine has waited for
// at least as long as after, longest wait first. Waits that a deadlock explains
// are left out. With after zero, it describes every other wait.
func (s Snapshot) Stalls(after time.Duration) []Report {
	w := newWaitFor(s)
	var reports []Report
	for _, waiters := range w.waitersByLock() {
		if slices.ContainsFunc(waiters, func(n int) bool { return w.goroutines[n].waited() >= after }) {
			r := Report{Kind: Stall, Time: s.Time, Waiters: Group(w.entries(waiters)), Holders: w.blockers(waiters)}
			r.describe(w.locks.Get)
			reports = append(reports, r)
		}
	}
	slices.SortFunc(reports, func(a, b Report) int { return longestFirst(a.Waiters[0], b.Waiters[0]) })
	return reports
}

// waitersByLock returns the goroutines that wait but are not deadlocked.
func (w *waitFor) waitersByLock() map[LockID][]int {
	deadlocked := make([]bool, len(w.next))
	for _, n := range w.stuck(w.next.nodes()) {
		deadlocked[n] = true
	}
	waiters := map[LockID][]int{}
	for n, g := range w.goroutines {
		if g.Wait != nil && !deadlocked[n] {
			waiters[g.Wait.Lock] = append(waiters[g.Wait.Lock], n)
		}
	}
	return waiters
}

// blockers returns the holders of the lock that the waiters want, then the
// holders of what those wait for, and so on.
func (w *waitFor) blockers(waiters []int) []Goroutine {
	var found []Goroutine
	seen := map[int]bool{}
	for len(waiters) > 0 && len(found) < maxStallHolders {
		var holders []int
		waiters, holders = w.ahead(waiters, seen)
		found = append(found, Group(w.entries(holders))...)
	}
	return found
}

// ahead returns the goroutines not yet seen that the waiters wait for, and
// those of them that hold the lock rather than queue for it.
func (w *waitFor) ahead(waiters []int, seen map[int]bool) (all, holders []int) {
	for _, waiter := range waiters {
		for _, node := range w.next[waiter] {
			if seen[node] {
				continue
			}
			seen[node] = true
			for _, n := range w.next[node] {
				if seen[n] {
					continue
				}
				all = append(all, n)
				if _, holds := w.goroutines[n].Holding(w.goroutines[waiter].Wait.Lock); holds {
					seen[n] = true
					holders = append(holders, n)
				}
			}
		}
	}
	return all, holders
}
