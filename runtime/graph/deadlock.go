package graph

import (
	"cmp"
	"slices"
)

// Deadlocks returns one report for each deadlock in the wait-for graph, in
// about linear time. Cycles that share a goroutine are one deadlock, shown by
// one short ring.
//
// A writer waits for every holder. A reader waits for the writer inside, or
// else for one that is queued. A pool's waiter is stuck only if every permit
// has a known holder and all of them are stuck. A lock that is handed off, or
// whose holder is unknown, stops nobody for certain. One that may have been handed
// off makes a ring only likely, and a ring of that lock alone no deadlock at all.
//
// The search trusts the snapshot. One taken from a running program can show a
// cycle that never existed at one instant, so confirm it with a second.
func (s Snapshot) Deadlocks() []Report {
	return slices.DeleteFunc(s.Hangs(), func(r Report) bool { return r.Kind != Deadlock })
}

// Hangs returns the deadlocks, and then a report for each wait that is stuck
// because nobody is left to end it. A select is stuck if all its cases are, and a
// WaitGroup if any of its workers is. Every goroutine that can never move is in
// one report, as a cause or as a bystander.
func (s Snapshot) Hangs() []Report {
	return newWaitFor(s).hangs()
}

func (w *waitFor) hangs() []Report {
	knots := w.knots(w.deadlocked)
	slices.SortFunc(knots, func(a, b []int) int { return w.byID(w.first(a), w.first(b)) })
	unclaimed := w.set(w.deadlocked)
	roots := w.stuckRoots()
	for _, n := range slices.Concat(slices.Concat(knots, roots)...) {
		unclaimed[n] = false
	}
	var reports []Report
	for _, knot := range knots {
		reports = append(reports, w.deadlock(knot, w.claim(knot, unclaimed)))
	}
	for _, root := range roots {
		reports = append(reports, w.stuckReport(root, w.claim(root, unclaimed)))
	}
	return reports
}

// stuckRoots returns the goroutines that wait for nobody and yet for ever, by their first lock.
func (w *waitFor) stuckRoots() (roots [][]int) {
	places := map[LockID]int{}
	for n, g := range w.goroutines {
		if g.Wait == nil || !w.forsaken(w.next[n][0]) {
			continue
		}
		if _, seen := places[g.Wait.Lock]; !seen {
			places[g.Wait.Lock], roots = len(roots), append(roots, nil)
		}
		roots[places[g.Wait.Lock]] = append(roots[places[g.Wait.Lock]], n)
	}
	return roots
}

func (w *waitFor) stuckReport(root, claimed []int) Report {
	r := Report{Kind: Stuck, Time: w.time, Waiters: Group(w.entries(root))}
	r.Likely = r.Waiters[0].Wait.Likely
	w.complete(&r, claimed)
	return r
}

// complete adds the goroutines that a hang stops, and its locks.
func (w *waitFor) complete(r *Report, claimed []int) {
	stopped := w.entries(claimed)
	for _, g := range stopped {
		r.Stuck = append(r.Stuck, g.ID)
	}
	slices.Sort(r.Stuck)
	r.Bystanders = Count(stopped) - Count(r.Waiters) - Count(r.Holders)
	r.describe(w.locks.Get)
}

// knots returns the components among stuck nodes that are stuck by themselves. A
// cycle through a pool is not one if it would clear with another deadlock.
func (w *waitFor) knots(stuck []int) [][]int {
	var knots [][]int
	for _, component := range w.next.cyclic(stuck) {
		if core := w.stuck(component); len(core) == len(component) {
			knots = append(knots, component)
		} else {
			knots = append(knots, w.knots(core)...)
		}
	}
	return knots
}

// claim returns a knot with the stuck nodes behind it that no other has claimed.
func (w *waitFor) claim(knot []int, unclaimed []bool) []int {
	claimed := slices.Clone(knot)
	for i := 0; i < len(claimed); i++ {
		for _, waiter := range w.back[claimed[i]] {
			if unclaimed[waiter] {
				unclaimed[waiter] = false
				claimed = append(claimed, waiter)
			}
		}
	}
	return claimed
}

// first returns the goroutine with the lowest ID among nodes.
func (w *waitFor) first(nodes []int) int {
	return slices.MinFunc(w.goroutinesOf(nodes), w.byID)
}

func (w *waitFor) byID(a, b int) int {
	return cmp.Compare(w.goroutines[a].ID, w.goroutines[b].ID)
}

func (w *waitFor) goroutinesOf(nodes []int) []int {
	return slices.DeleteFunc(slices.Clone(nodes), func(n int) bool { return n >= len(w.goroutines) })
}

func (w *waitFor) entries(nodes []int) []Goroutine {
	nodes = w.goroutinesOf(nodes)
	entries := make([]Goroutine, len(nodes))
	for i, n := range nodes {
		entries[i] = w.goroutines[n]
	}
	return entries
}

func (w *waitFor) deadlock(knot, claimed []int) Report {
	ring := w.ring(knot)
	r := Report{Kind: Deadlock, Time: w.time, Waiters: w.entries(ring), Holders: Group(w.entries(w.otherHolders(ring, claimed)))}
	for i := range r.Waiters {
		r.Waiters[i].More = 0
		r.Waiters[i].Wait = r.Waiters[i].Wait.towards(r.Waiters[(i+1)%len(r.Waiters)])
	}
	r.Likely = inferred(r.Waiters) || w.restsOnHandoff(ring, knot)
	w.complete(&r, claimed)
	return r
}

// towards returns the wait with the case first that next would end.
func (w *Wait) towards(next Goroutine) *Wait {
	cases := w.Locks()
	i := slices.IndexFunc(cases, func(l LockID) bool { _, holds := next.Holding(l); return holds })
	if i <= 0 {
		return w
	}
	turned := *w
	cases[0], cases[i] = cases[i], cases[0]
	turned.Lock, turned.Or = cases[0], cases[1:]
	return &turned
}

// ring returns a short cycle of a knot, and one that is certain if it can.
func (w *waitFor) ring(knot []int) []int {
	ring := w.next.shortestCycle(w.first(knot), knot)
	if !inferred(w.entries(ring)) {
		return ring
	}
	sure := slices.DeleteFunc(slices.Clone(knot), func(n int) bool {
		return n < len(w.goroutines) && w.goroutines[n].guessed()
	})
	if knots := w.knots(w.stuck(sure)); len(knots) > 0 {
		return w.next.shortestCycle(w.first(knots[0]), knots[0])
	}
	return ring
}

// restsOnHandoff reports whether a ring through a pool needs a holder outside it
// to stay stuck, who may be freed by a hand-off.
func (w *waitFor) restsOnHandoff(ring, knot []int) bool {
	unsure := func(g Goroutine) bool {
		return slices.ContainsFunc(g.Holds, func(h Hold) bool { return h.MaybeHandedOff })
	}
	return slices.ContainsFunc(ring, func(n int) bool { return w.need(n) > 1 }) && slices.ContainsFunc(w.entries(knot), unsure)
}

// guessed reports whether anything about a waiter is only likely.
func (g Goroutine) guessed() bool {
	return g.Wait.Likely || slices.ContainsFunc(g.Holds, func(h Hold) bool { return h.guessed() })
}

func (h Hold) guessed() bool { return h.Likely || h.MaybeHandedOff }

// otherHolders returns the goroutines outside a ring that could each have broken it.
func (w *waitFor) otherHolders(ring, claimed []int) []int {
	unlisted := make(map[int]bool, len(claimed))
	for _, n := range claimed {
		unlisted[n] = true
	}
	for _, n := range ring {
		unlisted[n] = false
	}
	var others []int
	for _, n := range ring {
		if w.need(n) == 1 || n < len(w.goroutines) {
			continue
		}
		for _, holder := range w.next[n] {
			if unlisted[holder] {
				unlisted[holder] = false
				others = append(others, holder)
			}
		}
	}
	return others
}

// inferred reports whether any link of a ring is only likely.
func inferred(ring []Goroutine) bool {
	for i, g := range ring {
		if h, _ := ring[(i+1)%len(ring)].Holding(g.Wait.Lock); h.guessed() || g.Wait.Likely {
			return true
		}
	}
	return false
}
