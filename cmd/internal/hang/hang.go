// Package hang builds the wait-for graph of a goroutine dump, and reports on it.
//
// Package stacks says what each goroutine holds, waits for and can signal. This
// one decides which of those locks are the same, and which waits matter. Say a
// test waits for a WaitGroup, whose worker sends on a channel, which only a loop
// that has returned receives from. Then the graph has the test behind the worker,
// and the worker waiting for nobody. The search is left to package graph, as the
// tracker leaves it; that finds the worker stuck, and counts the test behind it.
package hang

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/cmd/internal/dump"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An Explanation is what a dump shows.
type Explanation struct {
	// Snapshot is the wait-for graph. Its reports are the deadlocks and stuck waits, and then the chains
	// from each other lock or pool that is waited for, and from each test that timed out.
	Snapshot graph.Snapshot
	Hangs    bool
	Census   Census
	// Waits groups the goroutines that wait, are not idle, and are in no report; longest wait first.
	Waits []graph.Goroutine
}

// A Census counts each goroutine of a dump once, but for the doubts.
type Census struct {
	Stuck   int // in a report of a hang, or behind one
	Waiting int // for something that can still happen
	Idle    int
	Busy    int // running, asleep, in I/O, or the runtime's own

	// Unheld counts those that wait for a lock whose holder is unknown.
	Unheld int
	// Unsettled counts those of a profile that seem stuck, but may just have been woken.
	Unsettled int
	// Overdue counts those that have waited for minutes, for a lock, a pool or a receiver.
	Overdue int
}

// Explain matches the waiters of a dump with those who could let them go on.
// Still holds the ids of the goroutines that have not moved since an earlier dump.
func Explain(d *dump.Dump, r *stacks.Reading, still map[int64]bool) Explanation {
	t := newTracking(d, r)
	s := identify(r.Goroutines)
	t.apply(s)
	s.incomplete = d.Partial() || slices.ContainsFunc(s.actors, func(a *actor) bool { return a.Blind })
	m := matcher{scene: s, doubtful: s.incomplete || d.Profile, leaks: r.Leaks}
	m.match()
	s.findAbandoned(d, r)
	q := newInquiry(s, d)
	q.run()
	q.settle(r)

	b := newBuilder(r, s, d)
	b.still = still
	b.addAwaits(q)
	hangs, stalls := b.hangs(), b.stalls()
	if d.Asleep() && len(hangs) == 0 {
		hangs = append(hangs, b.asleep())
	}
	e := Explanation{Snapshot: b.snapshot, Hangs: len(hangs) > 0}
	e.count(b, hangs)
	hangs, stalls = b.narrow(hangs, slices.Concat(stalls, b.busyTests()))
	e.Snapshot.Reports = slices.Concat(e.limit(hangs, "hangs"), e.limit(stalls, "locks are waited for"))
	return e
}

func (e *Explanation) count(b *builder, hangs []graph.Report) {
	stopped := map[graph.GoroutineID]bool{}
	for _, r := range hangs {
		for _, id := range r.Stuck {
			stopped[id] = true
		}
	}
	idle := map[*party]bool{}
	c := &e.Census
	for _, a := range b.actors {
		if _, known := idle[a.party]; !known {
			idle[a.party] = a.Await != nil && (a.Await.Idle() && !a.party.wanted || a.await != nil && a.await.quiet)
		}
		switch {
		case stopped[a.id]:
			c.Stuck += a.count
		case idle[a.party]:
			c.Idle += a.count
		case a.wait != nil || a.Await != nil:
			c.Waiting += a.count
			e.doubt(b, a)
		default:
			c.Busy += a.count
			c.Unheld += a.count * count(strings.Contains(a.State, "Mutex.")) // a damaged stack may show the wait in its state alone
		}
	}
	e.Waits = graph.Group(e.Waits)
}

func (e *Explanation) doubt(b *builder, a *actor) {
	c := &e.Census
	c.Unheld += a.count * count(a.wait != nil && a.wait.of.open())
	c.Unsettled += a.count * count(a.stuck && b.dump.Profile)
	needy := a.wait != nil || slices.ContainsFunc(a.Await.Cases(), func(c *stacks.Case) bool { return c.Kind == graph.Pool || c.Sends() })
	c.Overdue += a.count * count(needy && a.Waited >= time.Minute)
	if _, listed := b.entries[a]; !listed {
		e.Waits = append(e.Waits, b.goroutine(a))
	}
}

// maxReports bounds the reports of each kind. The snapshot still has every goroutine.
const maxReports = 20

func (e *Explanation) limit(reports []graph.Report, what string) []graph.Report {
	if more := len(reports) - maxReports; more > 0 {
		e.Snapshot.Notes = append(e.Snapshot.Notes, fmt.Sprintf("%d more %s; -format=json has every goroutine.", more, what))
		return reports[:maxReports]
	}
	return reports
}
