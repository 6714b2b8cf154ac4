package page

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxGroups bounds the holders, and the waiters, in one row.
const maxGroups = 5

// uses is the page's tables of who holds and who waits.
type uses struct {
	Locks, Pools, Signals paged[useRow]
	// Waiting and Longest are of locks and pools, and Parked of channels and groups.
	Held, Waiting, Parked, Idle int
	Longest                     time.Duration
	// Surveyed is when channels and groups were looked at. If it is zero, they were
	// not, and Pause is the least time for which that would stop the world.
	Surveyed time.Time
	Pause    time.Duration
	// Explain is the command that judges them.
	Explain string
}

// A useRow is a row of one of those tables.
type useRow struct {
	graph.Use
	ID string
	// Tone is the CSS class of a lock that is part of a fault.
	Tone             string
	Holding, Waiting list[step]
}

func (b builder) uses() uses {
	all := uses{Idle: b.Idle, Pause: b.pause, Explain: b.query.explainCommand()}
	if b.Survey != nil {
		all.Surveyed = b.Survey.Time
	}
	var locks, pools, signals []graph.Use
	for _, u := range b.Uses() {
		switch {
		case u.Lock.Kind.Signalled():
			signals, all.Parked = append(signals, u), all.Parked+graph.Count(u.Waiters)
			continue
		case u.Lock.Kind == graph.Pool:
			pools = append(pools, u)
		default:
			locks, all.Held = append(locks, u), all.Held+1+u.More
		}
		all.Waiting, all.Longest = all.Waiting+graph.Count(u.Waiters), max(all.Longest, u.Longest)
	}
	tones := lockTones(b.verdict)
	row := func(u graph.Use) useRow { return b.useRow(u, tones[u.Lock.ID]) }
	all.Locks = paginate(b.query, "locks", locks, maxRows, row)
	all.Pools = paginate(b.query, "pools", pools, maxRows, row)
	all.Signals = paginate(b.query, "channels", signals, maxRows, row)
	return all
}

func (b builder) useRow(u graph.Use, tone string) useRow {
	s := b.scope.child("use", lockKey(u.Lock))
	row := useRow{Use: u, ID: s.id, Tone: tone}
	row.Holding = steps(u.Holders, s.child("holders"), func(g graph.Goroutine) step {
		return step{Verb: g.String(), Aside: holdAside(g.Holds[0], b.Time), Stack: g.Holds[0].Stack}
	})
	row.Waiting = steps(u.Waiters, s.child("waiters"), func(g graph.Goroutine) step {
		return step{Verb: g.String(), Aside: forReading(g.Wait.Mode), Stack: g.Wait.Stack}
	})
	return row
}

// steps describes the largest groups, and counts the goroutines of the rest.
func steps(groups []graph.Goroutine, s scope, describe func(graph.Goroutine) step) (l list[step]) {
	groups = slices.SortedStableFunc(slices.Values(groups), func(a, b graph.Goroutine) int { return cmp.Compare(b.More, a.More) })
	for _, g := range head(groups, maxGroups).Rows {
		l.Rows = append(l.Rows, describe(g))
	}
	s.identify(l.Rows)
	l.Omitted = graph.Count(groups[len(l.Rows):])
	return l
}

func lockTones(v graph.Verdict) map[graph.LockID]string {
	byLock := map[graph.LockID]string{}
	for _, r := range slices.Concat(v.Stalls, v.Deadlocks) {
		for _, g := range r.Waiters {
			byLock[g.Wait.Lock] = toneOf(r.Kind)
		}
	}
	return byLock
}
