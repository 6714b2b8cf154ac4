package lockhttp

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxGroups bounds the holders, and the waiters, in one row.
const maxGroups = 5

// A useRow is a row of the table of held locks, or of pools.
type useRow struct {
	graph.Use
	// Tone is the CSS class of a lock that is part of a fault.
	Tone string
}

// Holding returns the row's holders, each with where it took the lock.
func (u useRow) Holding() list[step] {
	return steps(u.Holders, func(g graph.Goroutine) step {
		return step{Verb: g.String(), Aside: forReading(g.Holds[0].Mode), Stack: g.Holds[0].Stack}
	})
}

// Waiting returns the row's waiters, each with where it waits.
func (u useRow) Waiting() list[step] {
	return steps(u.Waiters, func(g graph.Goroutine) step {
		return step{Verb: g.String(), Aside: forReading(g.Wait.Mode), Stack: g.Wait.Stack}
	})
}

// steps describes the largest groups, and counts the goroutines of the rest.
func steps(groups []graph.Goroutine, describe func(graph.Goroutine) step) (l list[step]) {
	groups = slices.SortedStableFunc(slices.Values(groups), func(a, b graph.Goroutine) int { return cmp.Compare(b.More, a.More) })
	for _, g := range head(groups, maxGroups).Rows {
		l.Rows = append(l.Rows, describe(g))
	}
	l.Omitted = graph.Count(groups[len(l.Rows):])
	return l
}

func (p *page) addUses(s sight) {
	var locks, pools []useRow
	tones := lockTones(s.verdict)
	for _, u := range s.Uses() {
		p.Waiting += graph.Count(u.Waiters)
		p.Longest = max(p.Longest, u.Longest)
		if row := (useRow{Use: u, Tone: tones[u.Lock.ID]}); u.Lock.Kind == graph.Pool {
			pools = append(pools, row)
		} else {
			locks = append(locks, row)
			p.Held += 1 + u.More
		}
	}
	p.Locks, p.Pools = head(locks, maxRows), head(pools, maxRows)
}

func lockTones(v graph.Verdict) map[graph.LockID]string {
	byLock := map[graph.LockID]string{}
	for _, r := range v.Stalls {
		byLock[r.Waiters[0].Wait.Lock] = tones[graph.Stalled]
	}
	for _, r := range v.Deadlocks {
		for _, g := range r.Waiters {
			byLock[g.Wait.Lock] = tones[graph.Deadlocked]
		}
	}
	return byLock
}
