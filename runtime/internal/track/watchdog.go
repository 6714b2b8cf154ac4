package track

import (
	"time"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// theWatchdog is the watchdog's memory from one run to the next.
var theWatchdog watchdog

type watchdog struct {
	mu sys.VisibleMutex
	// standing lists the reported deadlocks whose waits still last.
	standing []*deadlock
	// stacksAfter is when stopping the world for live stacks is affordable again.
	stacksAfter int64
	// crowdAfter is when a search that includes every bystander is affordable again.
	crowdAfter int64
	// lingerUntil is how long to keep running for the sake of synctest bubbles.
	lingerUntil int64
}

const (
	// longestSleep bounds how long a timer outlives the wait it was set for.
	longestSleep = int64(time.Second)
	// napAfter is how long a wait holds up a synctest bubble's clock.
	napAfter = int64(10 * time.Millisecond)
)

// watch is one run of the watchdog.
func watch() {
	wakeBy(reports.tend())
	theWatchdog.mu.Lock()
	start := uptime()
	next := theWatchdog.inspect(start, current())
	theWatchdog.mu.Unlock()
	if next != never {
		now := uptime()
		// It rests longer the more goroutines it has had to look at.
		rest := max(napAfter, min(8*(now-start), longestSleep/2))
		wakeBy(min(max(next, now+rest), now+longestSleep))
	}
}

// inspect reports what has newly gone wrong, and returns when to look again.
func (d *watchdog) inspect(now int64, s Settings) (next int64) {
	d.withdraw()
	c := census{now: now, grace: int64(s.Grace), stall: int64(s.Stall), next: never}
	if len(d.standing) > 0 {
		c.everyone, c.crowdAfter = now >= d.crowdAfter, d.crowdAfter
	}
	for i := range shards {
		c.count(&shards[i])
	}
	if c.fresh && d.findDeadlocks(now-c.grace, c.everyone) {
		c.next = now // and if no other wait is left, leave the alarm unset
	}
	if c.fresh && c.everyone {
		d.crowdAfter = now + 10*(uptime()-now)
	}
	if c.lasting {
		noteHolds()
	}
	due, overdue := refusals.review(now, c.stall)
	if c.next = min(c.next, due); c.overdue || overdue {
		d.findStalls(s.Stall)
	}
	if len(c.bubbled) > 0 {
		letClocksRun(c.bubbled)
		d.lingerUntil = now + longestSleep/4
	}
	if now < d.lingerUntil { // spares the next wait in a bubble a garbage collection
		return now
	}
	return c.next
}

// A census is a quick look at every wait, to see if any needs a closer one.
type census struct {
	now, grace, stall int64
	// everyone says that waiters which hold nothing matter too, as bystanders.
	everyone bool
	// crowdAfter is when they will, if they are only being put off.
	crowdAfter int64

	// fresh says that a wait has just outlasted the grace period, and overdue
	// that one has outlasted the stall threshold.
	fresh, overdue bool
	// lasting is fresh for any wait, even one that cannot be part of a cycle.
	lasting bool
	bubbled []waitID
	// next is the earliest time at which another wait will.
	next int64
}

//go:norace
func (c *census) count(s *shard) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for place := s.waits.following(); place != nil; place = place.following() {
		if w := place.value; w.cause == nil && !w.over() {
			c.add(w)
		}
	}
}

//go:norace
func (c *census) add(w *wait) {
	if w.stage == young && c.passed(w.since+c.grace) && (w.canBlockOthers() || c.passed(c.crowdAfter)) {
		w.stage, c.lasting = examined, true
		c.fresh = c.fresh || c.everyone || w.canBlockOthers()
	}
	if !w.stalled && c.stall > 0 && c.passed(w.since+min(c.stall, never-w.since-1)) {
		c.overdue = true
		c.next = min(c.next, c.now+c.grace) // in case no report covers it
	}
	if w.sleeper != nil && w.sleeper.Bubble() != 0 && c.passed(w.since+napAfter) {
		c.bubbled = append(c.bubbled, waitID{w.g.id, w.since})
	}
}

// passed reports whether a time has come, and otherwise notes that it will.
func (c *census) passed(t int64) bool {
	if t > c.now {
		c.next = min(c.next, t)
	}
	return t <= c.now
}

// canBlockOthers reports whether the wait could be part of a cycle.
//
//go:norace
func (w *wait) canBlockOthers() bool {
	return w.g.holdsAny() || w.way.Side() == Write
}

// holdsAny leaves out a hold that is only reserved, for the lock that is awaited.
//
//go:norace
func (g *Goroutine) holdsAny() bool { return g.n > 1 || g.holds[0].lock.p != nil }
