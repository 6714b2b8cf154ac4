package track

import (
	"errors"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// ErrDeadlock is what every [DeadlockError] matches.
var ErrDeadlock = errors.New("lockgraph: deadlock")

// A DeadlockError says that a wait was given up because it was part of a deadlock.
type DeadlockError struct {
	// Report shows the cycle.
	Report graph.Report
}

// Error returns the text of the report.
func (e *DeadlockError) Error() string { return e.Report.String() }

// Unwrap returns ErrDeadlock.
func (e *DeadlockError) Unwrap() error { return ErrDeadlock }

// A Sleeper is the blocking side of a wait. Its methods are called between Wait
// and EndWait, from another goroutine, and must be invisible to the race detector.
type Sleeper interface {
	// Over reports whether the wait has been granted or broken, even though its
	// goroutine has not run yet.
	Over() bool
	// Break ends a wait that was begun with Try.
	Break(*DeadlockError)
	// Bubble returns the number of the waiter's synctest bubble if it blocks that
	// bubble's clock, and otherwise zero.
	Bubble() int64
	// Nap lets that clock run for a while.
	Nap()
}

// A wait is guarded by the mutex of its goroutine's shard. Its goroutine's holds
// do not change while it lasts.
type wait struct {
	place link[wait]
	g     *Goroutine
	// lock is none when the goroutine is not waiting.
	lock  Ref
	way   Way
	stage stage
	// stalled says that a stall report covers the wait.
	stalled bool
	// cause is the deadlock that explains the wait, if it is stuck.
	cause   *deadlock
	since   int64
	sleeper Sleeper
	stack   Stack
	// whole is all of the stack, if that is longer and the goroutine holds a lock.
	whole []uintptr
	// delegated says that the goroutine has started another under one of its locks.
	delegated bool
}

// A stage says what the watchdog has made of a wait.
type stage uint8

const (
	// young has not been searched for a deadlock.
	young stage = iota
	examined
	// stuck is covered by the report of a deadlock.
	stuck
	// inRing is stuck and part of the cycle, so that its end is the deadlock's.
	inRing
)

// Wait records that the goroutine is about to block on a lock. Until EndWait it
// must take and release nothing. The sleeper may be nil unless the way has Try.
//
//go:norace
func (g *Goroutine) Wait(l Ref, way Way, at *Stack, sleeper Sleeper) {
	since := g.enlist(l, way, at, sleeper)
	if sleeper != nil && sleeper.Bubble() != 0 {
		wakeBy(since + napAfter)
	} else {
		wakeBy(since + firstLook())
	}
}

//go:norace
func (g *Goroutine) enlist(l Ref, way Way, at *Stack, sleeper Sleeper) (since int64) {
	s, now, whole := shardOf(g.id), uptime(), g.wholeStack(at)
	s.mu.Lock()
	for g.key == retired {
		s.mu.Unlock()
		g = g.current()
		s.mu.Lock()
	}
	if g.wait == nil {
		g.wait = new(wait)
	}
	now = max(now, g.wait.since+1) // The clock may stand still, and since identifies the wait.
	*g.wait = wait{g: g, lock: l, way: way, since: now, sleeper: sleeper, stack: *at, whole: whole}
	s.waits.push(&g.wait.place, g.wait)
	s.mu.Unlock()
	return now
}

// EndWait records that the goroutine no longer blocks.
//
//go:norace
func (g *Goroutine) EndWait() {
	w, s := g.current().wait, shardOf(g.id)
	s.mu.Lock()
	w.place.unlink()
	w.lock.p, w.sleeper, w.cause = nil, nil, nil
	reported := w.stage == inRing
	s.mu.Unlock()
	if reported {
		wakeBy(uptime())
	}
}

//go:norace
func (w *wait) over() bool { return w.sleeper != nil && w.sleeper.Over() }

// A waitID identifies one wait among all of a goroutine's.
type waitID struct{ goroutine, since int64 }

// lock returns the wait if it still lasts, or nil, with its shard's mutex held.
//
//go:norace
func (id waitID) lock() (*wait, *shard) {
	s := shardOf(id.goroutine)
	s.mu.Lock()
	g := s.records.get(key{uint64(id.goroutine)})
	if g == nil || g.wait == nil || g.wait.lock.p == nil || g.wait.since != id.since {
		return nil, s
	}
	return g.wait, s
}

func (id waitID) lasts() bool {
	w, s := id.lock()
	s.mu.Unlock()
	return w != nil
}

// blame lets a deadlock explain the wait, if that still lasts and none does yet.
//
//go:norace
func (id waitID) blame(cause *deadlock, as stage) (blamed bool) {
	w, s := id.lock()
	if blamed = w != nil && (w.cause == nil || as == inRing); blamed {
		w.stage, w.cause = as, cause
	}
	s.mu.Unlock()
	return blamed
}

// reopen has the wait looked at anew, unless another deadlock than cause explains it.
//
//go:norace
func (id waitID) reopen(cause *deadlock) {
	w, s := id.lock()
	if w != nil && (w.cause == nil || w.cause == cause) {
		w.stage, w.cause = young, nil
	}
	s.mu.Unlock()
}

//go:norace
func (id waitID) markStalled() {
	w, s := id.lock()
	if w != nil {
		w.stalled = true
	}
	s.mu.Unlock()
}

//go:norace
func (id waitID) markDelegated() {
	w, s := id.lock()
	if w != nil {
		w.delegated = true
	}
	s.mu.Unlock()
}

// breakWith ends the wait with an error, if it still lasts.
//
//go:norace
func (id waitID) breakWith(err *DeadlockError) {
	w, s := id.lock()
	if w != nil {
		w.sleeper.Break(err)
	}
	s.mu.Unlock()
}

//go:norace
func (id waitID) nap() {
	w, s := id.lock()
	if w != nil {
		w.sleeper.Nap()
	}
	s.mu.Unlock()
}
