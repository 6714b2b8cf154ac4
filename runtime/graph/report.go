package graph

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// A Kind says what a report is about.
type Kind string

// The kinds of report.
const (
	// Deadlock is a cycle in the wait-for graph.
	Deadlock Kind = "deadlock"
	// Stuck is a wait that nobody can end any more.
	Stuck Kind = "stuck"
	// Stall is a long wait without a cycle: a warning, never a failure.
	Stall Kind = "stall"
	// Cycle is a cycle in the order graph: a deadlock that has not happened yet.
	Cycle Kind = "cycle"
	// Reread is a read lock taken twice, which hangs once a writer queues between.
	Reread Kind = "reread"
)

// A Report is one finding with its evidence. It refers to nothing outside itself.
type Report struct {
	Kind Kind      `json:"kind"`
	Time time.Time `json:"time,omitzero"`
	// Locks describes every lock that the report refers to.
	Locks []Lock `json:"locks"`
	// Waiters is a deadlock's ring: each waits for the next, the last for the
	// first. Otherwise it lists who waits for the lock, longest first.
	Waiters []Goroutine `json:"waiters,omitempty"`
	// Holders lists whom a stall's waiters wait for, directly or not. In a
	// deadlock it lists those outside the ring that hold its pools' permits,
	// or everybody if all goroutines are asleep and there is no ring. For a stuck
	// wait it lists those who would signal it, but are idle for good.
	Holders []Goroutine `json:"holders,omitempty"`
	// Bystanders counts the other goroutines that are stuck behind these.
	Bystanders int `json:"bystanders,omitempty"`
	// Edges is a cycle: each leads to the lock that the next starts from. A
	// reread has one edge, from its lock to itself.
	Edges []Edge `json:"edges,omitempty"`
	// Writers lists, for a cycle or reread, the write locks that make its read
	// locks block.
	Writers []Hold `json:"writers,omitempty"`
	// Likely says that the report rests on an inferred hold or wait, or on a
	// hold that may have been handed off.
	Likely bool `json:"likely,omitempty"`
	// Cause says why nobody ends a stuck wait, as a clause that follows the lock's name.
	Cause string `json:"cause,omitempty"`
	// Withdrawn says that the wait ended after it was reported.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Notes are further lines for the reader.
	Notes []string `json:"notes,omitempty"`

	// Stuck lists every goroutine that a deadlock stops, bystanders included,
	// in ascending order. The search sets it; it is not stored.
	Stuck []GoroutineID `json:"-"`
}

// describe fills in Locks, given a way to look one up.
func (r *Report) describe(lookup func(LockID) Lock) {
	var ids []LockID
	for _, g := range slices.Concat(r.Waiters, r.Holders) {
		for _, h := range g.Holds {
			ids = append(ids, h.Lock)
		}
		if g.Wait != nil {
			ids = append(ids, g.Wait.Locks()...)
		}
	}
	for _, e := range r.Edges {
		ids = append(ids, e.From, e.To)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		r.Locks = append(r.Locks, lookup(id))
	}
	numberSpellings(r.Locks)
}

// numberSpellings tells apart locks that are spelled alike: s.mu, s.mu#2.
func numberSpellings(locks []Lock) {
	count := map[string]int{}
	for i, l := range locks {
		if l.Spelling == "" || l.String() != l.Spelling {
			continue
		}
		if count[l.Spelling]++; count[l.Spelling] > 1 {
			locks[i].Spelling += "#" + strconv.Itoa(count[l.Spelling])
		}
	}
}

// Holding returns the goroutine's oldest hold of a lock.
func (g Goroutine) Holding(lock LockID) (Hold, bool) {
	for _, h := range g.Holds {
		if h.Lock == lock {
			return h, true
		}
	}
	return Hold{}, false
}

// waited returns how long the goroutine has waited for a lock.
func (g Goroutine) waited() time.Duration {
	if g.Wait == nil {
		return 0
	}
	return g.Wait.For
}

// longestFirst orders goroutines by how long they have waited, then by ID.
func longestFirst(a, b Goroutine) int {
	return cmp.Or(cmp.Compare(b.waited(), a.waited()), cmp.Compare(a.ID, b.ID))
}
