package agent

// This file decides when to look for hangs. A glance costs next to nothing, and only
// tells how long each goroutine has been parked. A look stops the world.

import (
	"math/bits"
	"time"
)

// A Lookout is what the overlay adds to the runtime, for the agent to watch waits with.
type Lookout struct {
	// Start runs a function on a goroutine that the program cannot see, and Rest is how that sleeps.
	Start func(func())
	Rest  func(ns int64)
	// Glance visits the goroutines that wait for another, with the monotonic time at which each was
	// first seen to. Test marks a test's own goroutine, unless package testing makes it wait.
	// It neither stops the world nor allocates.
	Glance func(visit func(id, since int64, test bool))
	// Paused describes the calling goroutine if it is the named test's, and starts its count again.
	Paused func(test string) Pause
	// LastWords sets the text that follows the stacks of a fatal panic.
	LastWords func(string)
}

// A Pause is what the glances have seen of a test, up to now.
type Pause = struct {
	Goroutine int64
	// Glances counts those in a row at which it was waiting for anything.
	Glances int
	// Select is the stack of the latest wait, if that was a select. Fired says that a timer of it was due.
	Select []uintptr
	Fired  bool
}

const (
	// tick is the time between glances in a test.
	tick = 50 * time.Millisecond
	// glanceShare bounds the time that the lookout takes unasked: one part in this many.
	glanceShare = 100
	// proveEvery is the longest time between two tries at a proof.
	proveEvery = 16 * time.Second
)

// A watch is the state of the lookout's goroutine.
type watch struct {
	*Agent
	// before and now are the times of the last two glances.
	before, now int64
	// proof and guess say that a wait has reached an age at which to look for that.
	proof, guess bool
}

func (a *Agent) keepLookout() {
	if !a.test && a.stall == 0 {
		return
	}
	w := &watch{Agent: a, now: a.clock()}
	for visit, rest, last := w.visit, w.period(), time.Duration(0); ; {
		a.lookout.Rest(int64(rest))
		cost := w.turn(visit)
		if w.test { // On a busy machine one glance may be long only because its thread was set aside.
			cost, last = min(cost, last, time.Second/glanceShare), cost
		}
		rest = max(w.period(), glanceShare*cost)
	}
}

func (w *watch) period() time.Duration {
	if w.test {
		return tick
	}
	return w.stall
}

// turn glances, and looks if that is due. It returns the time that counts against its share.
func (w *watch) turn(visit func(id, since int64, test bool)) time.Duration {
	w.before, w.now, w.proof, w.guess = w.now, w.clock(), false, false
	w.lookout.Glance(visit)
	if !w.test && w.guess {
		w.tracker.ReportStuck()
	}
	cost := time.Duration(w.clock() - w.now)
	if w.test {
		w.withdrawGuesses()
		if ring := w.ringIsDue(w.now); ring || w.proof || w.guess {
			w.look(w.proof || w.guess, w.guess)
		}
		if p := w.provoked; p != nil && p.deadline != 0 && w.now > p.deadline {
			w.passDeadline()
		}
	}
	return cost
}

func (w *watch) visit(_, since int64, test bool) {
	if test || !w.test {
		was, is := time.Duration(w.before-since), time.Duration(w.now-since)
		w.guess = w.guess || doublings(was, w.stall) < doublings(is, w.stall)
		w.proof = w.proof || w.patience > 0 && (doublings(was, w.proveAfter) < doublings(is, w.proveAfter) || was/proveEvery < is/proveEvery && is > w.proveAfter)
	}
}

// doublings counts how many of first, twice that, four times that and so on an age has reached.
func doublings(age, first time.Duration) int {
	if first == 0 || age < first {
		return 0
	}
	return bits.Len64(uint64(age / first))
}
