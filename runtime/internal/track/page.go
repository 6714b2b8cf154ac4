package track

// This file is what the debug endpoint asks of the tracker.

import (
	"sync/atomic"
	"time"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// Taking a lock reads no clock, so a hold's age runs from when it was first seen. The
// hold timer looks this often, or for one part of the time in holdShare if that is less.
const (
	holdEvery = 500 * time.Millisecond
	holdShare = 1000
)

var holdTimer struct {
	// Timer is made at start-up so that it belongs to no synctest bubble.
	*time.Timer
	started atomic.Bool
}

func init() {
	if Enabled {
		holdTimer.Timer = time.AfterFunc(never, timeHolds)
		holdTimer.Stop()
	}
}

// TimeHolds has the age of every hold known from now on, even if nobody waits for it. It is
// for servers: the timer suppresses the runtime's "all goroutines are asleep".
func TimeHolds() {
	switch {
	case !Enabled || holdTimer.started.Swap(true):
	case sys.InBubble():
		sys.AfterGC(func() { holdTimer.Reset(0) })
	default:
		holdTimer.Reset(holdEvery)
	}
}

func timeHolds() {
	start := sys.Now()
	noteHolds()
	// A look that was merely descheduled must not put off the next for minutes.
	holdTimer.Reset(min(max(holdEvery, holdShare*time.Duration(sys.Now()-start)), 10*holdEvery))
}

// Look is [Surveyed] with survey, and otherwise [Snapshot].
func Look(survey bool) graph.Snapshot {
	if survey {
		return Surveyed()
	}
	return Snapshot()
}
