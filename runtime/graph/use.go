package graph

import (
	"cmp"
	"slices"
	"time"
)

// A Use is who holds and who waits for one lock.
type Use struct {
	Lock Lock
	// Holders and Waiters are merged by [Group]. Each holder's Holds has only
	// its holds of this lock, and each waiter's is empty.
	Holders, Waiters []Goroutine
	// Longest is the longest wait.
	Longest time.Duration
	// More counts further locks, taken at the same site, that nobody waits for.
	More int
}

// Uses returns the use of every lock that is held or waited for, of every pool,
// and of every channel and group in the snapshot: first those whose waits are
// endless, then by the longest wait. Where there are too many to read, locks that
// nobody waits for are merged by the site at which they were taken.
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
	if len(uses) > maxRows {
		return foldIdle(sortedUses(uses))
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
		return cmp.Or(cmp.Compare(b.endless(), a.endless()), cmp.Compare(b.Longest, a.Longest), cmp.Compare(Count(b.Waiters), Count(a.Waiters)),
			cmp.Compare(a.Lock.Name, b.Lock.Name), cmp.Compare(a.Lock.ID, b.Lock.ID))
	})
	return uses
}

// endless counts the waiters that nobody is left to free.
func (u Use) endless() int {
	if len(u.Holders) == 0 && (u.Lock.Abandoned || u.Lock.Kind.Signalled() && !u.Lock.Open) {
		return Count(u.Waiters)
	}
	return 0
}

func foldIdle(uses []Use) (folded []Use) {
	place := map[Frame]int{}
	for _, u := range uses {
		if len(u.Waiters) == 0 && u.Lock.Kind != Pool {
			site := u.Holders[0].Holds[0].Stack.Site()
			if i, seen := place[site]; seen {
				folded[i].More++
				continue
			}
			place[site] = len(folded)
		}
		folded = append(folded, u)
	}
	return folded
}
