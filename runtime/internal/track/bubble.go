package track

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// letClocksRun lets fake time pass during waits in synctest bubbles: a holder that
// sleeps there would never wake otherwise. But a waiter keeps its clock still, as
// with sync, unless the end of its wait can be seen to lie within the bubble. And
// a deadlock is for the watchdog to report, not for synctest to panic at.
func letClocksRun(waits []waitID) {
	p, live := snapshotOf(sampleAll()), liveGoroutines()
	for _, w := range waits {
		id := graph.GoroutineID(w.goroutine)
		i, ok := p.place[id]
		if _, deadlocked := p.deadlockOf(id); ok && !deadlocked && p.Goroutines[i].Wait != nil && p.endsInBubble(i, live) {
			w.nap()
		}
	}
}

// endsInBubble reports whether the wait of the i-th goroutine needs its bubble's clock.
func (p *snapshot) endsInBubble(i int, live map[int64]liveGoroutine) bool {
	waiter, bubble := p.Goroutines[i], live[p.samples[i].id].Bubble
	inside := false
	for _, g := range p.Goroutines {
		now, alive := live[int64(g.ID)]
		if _, holds := g.Holding(waiter.Wait.Lock); !holds || !alive || g.ID == waiter.ID {
			continue
		}
		// The goroutine that runs a bubble is listed in it, but took its locks before.
		if now.Bubble != bubble || strings.HasPrefix(now.State, "synctest.Run") {
			return false
		}
		inside = true
	}
	// Otherwise the lock has been handed off, to nobody knows whom.
	return inside || p.samples[i].wait.way&Try != 0 || p.awaitsTime(bubble, live)
}

// awaitsTime reports whether a goroutine of the bubble may be waiting for a timer.
func (p *snapshot) awaitsTime(bubble int64, live map[int64]liveGoroutine) bool {
	for _, g := range live {
		state, _, _ := strings.Cut(g.State, " (")
		i, listed := p.place[graph.GoroutineID(g.ID)]
		if g.Bubble == bubble && slices.Contains([]string{"sleep", "select"}, state) && (!listed || p.Goroutines[i].Wait == nil) {
			return true
		}
	}
	return false
}
