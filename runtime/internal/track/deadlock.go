package track

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A deadlock is one that has been reported.
type deadlock struct {
	// report is nil if it was suppressed.
	report *graph.Report
	// ring is the waits of the cycle, and stuck those behind it.
	ring, stuck []waitID
}

// findDeadlocks searches the waits that began before a time. All of those were
// under way together at that time, and a waiter's holds do not change, so a
// cycle among them is real although they are read one by one. It reports whether
// there was any.
func (d *watchdog) findDeadlocks(before int64, everyone bool) (found bool) {
	p := snapshotOf(sampleWaiters(before, everyone))
	var crowd *snapshot
	for _, r := range p.judgedDeadlocks() {
		found = true
		if victim, ok := p.newestBreakable(r); ok {
			p.resolve(r, victim)
			continue
		}
		if known := p.reported(r); known != nil {
			known.explain(p, r.Stuck)
			continue
		}
		if crowd == nil {
			crowd = snapshotOf(sampleWaiters(never, true))
		}
		d.report(r, p, crowd)
	}
	return found
}

// report reports a deadlock, counting as its bystanders even the waits that were
// too young, or too harmless, to be searched.
func (d *watchdog) report(r graph.Report, p, crowd *snapshot) {
	found := &deadlock{ring: p.waitsOf(r.Waiters)}
	for _, w := range found.ring {
		w.blame(found, inRing)
	}
	found.explain(p, r.Stuck)
	if whole, ok := crowd.deadlockOf(r.Waiters[0].ID); ok {
		r.Bystanders = max(len(whole.Stuck)-len(r.Waiters)-graph.Count(r.Holders), r.Bystanders)
		r.Stuck = whole.Stuck
		found.explain(crowd, whole.Stuck)
	}
	// A wait that ended before it was marked has not set the alarm.
	if found.stands() {
		found.report = reports.submit(r)
		d.standing = append(d.standing, found)
	} else {
		found.dissolve()
	}
}

// reported returns the standing deadlock that explains any wait of a ring, or nil.
func (p *snapshot) reported(r graph.Report) *deadlock {
	for _, g := range r.Waiters {
		if cause := p.samples[p.place[g.ID]].wait.cause; cause != nil {
			return cause
		}
	}
	return nil
}

// explain adds the waits of goroutines to those that the deadlock explains.
func (k *deadlock) explain(p *snapshot, goroutines []graph.GoroutineID) {
	for _, id := range goroutines {
		if s := &p.samples[p.place[id]]; s.wait.cause == nil && s.waitID().blame(k, stuck) {
			k.stuck = append(k.stuck, s.waitID())
		}
	}
	// Bystanders with a context come and go.
	if len(k.stuck) > 2*len(goroutines) {
		k.stuck = slices.DeleteFunc(k.stuck, func(w waitID) bool { return !w.lasts() })
	}
}

func (k *deadlock) stands() bool {
	return !slices.ContainsFunc(k.ring, func(w waitID) bool { return !w.lasts() })
}

// dissolve has the waits that the deadlock explained looked at anew.
func (k *deadlock) dissolve() {
	for _, w := range slices.Concat(k.ring, k.stuck) {
		w.reopen(k)
	}
	wakeBy(uptime() + napAfter)
}

// withdraw takes back the reports of deadlocks that turned out not to be.
func (d *watchdog) withdraw() {
	d.standing = slices.DeleteFunc(d.standing, func(k *deadlock) bool {
		if k.stands() {
			return false
		}
		k.dissolve()
		if k.report != nil {
			reports.withdraw(k.report)
		}
		return true
	})
}

// Standing returns the reported deadlocks whose goroutines still wait.
func Standing() []graph.Report {
	theWatchdog.mu.Lock()
	defer theWatchdog.mu.Unlock()
	var standing []graph.Report
	for _, k := range theWatchdog.standing {
		if k.report != nil && k.stands() {
			standing = append(standing, *k.report)
		}
	}
	return standing
}

// newestBreakable returns the latest wait of a deadlock that can fail with an
// error, among its ring and the other holders of the ring's pools. None may
// unless the deadlock is certain: its caller would lose work over a guess.
func (p *snapshot) newestBreakable(r graph.Report) (victim *sample, ok bool) {
	if r.Likely {
		return nil, false
	}
	for _, id := range r.Stuck {
		g := p.Goroutines[p.place[id]]
		s := &p.samples[p.place[id]]
		if s.wait.way&Try != 0 && (victim == nil || s.wait.since > victim.wait.since) && p.essential(g, r) {
			victim = s
		}
	}
	return victim, victim != nil
}

// essential reports whether a deadlock would end if g moved on.
func (p *snapshot) essential(g graph.Goroutine, r graph.Report) bool {
	return slices.ContainsFunc(r.Waiters, func(member graph.Goroutine) bool {
		_, holds := g.Holding(member.Wait.Lock)
		return member.ID == g.ID || holds && p.samples[p.place[member.ID]].wait.way.Side() == permit
	})
}

// resolve ends a deadlock by failing one of its waits. Between locks that is the
// recovery that the caller asked for, and only the error tells of it. A pool's
// waiter has no other way to wait, so there it is also reported.
func (p *snapshot) resolve(r graph.Report, victim *sample) {
	err := &DeadlockError{Report: r}
	if victim.wait.way.Side() == permit {
		r.Notes = append(r.Notes, fmt.Sprintf("the wait of goroutine %d ends with ErrDeadlock", victim.id))
		reports.submit(r)
	}
	sys.Release(unsafe.Pointer(err))
	victim.waitID().breakWith(err)
	// The others may be on a second cycle.
	(&deadlock{stuck: p.waitIDs(r.Stuck)}).dissolve()
}

// Received must be called by a goroutine whose Sleeper was broken, before it
// uses the error: it lets the race detector see where that came from.
func (e *DeadlockError) Received() error {
	sys.Acquire(unsafe.Pointer(e))
	return e
}
