package track

import (
	"sync/atomic"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

var annotator atomic.Pointer[func(*graph.Snapshot)]

// Annotate has edit see every later snapshot before its taker does.
func Annotate(edit func(*graph.Snapshot)) { annotator.Store(&edit) }

func annotated(s graph.Snapshot) graph.Snapshot {
	if edit := annotator.Load(); edit != nil {
		(*edit)(&s)
	}
	return s
}

// Waits returns the wait-for graph alone. Unlike [Snapshot], its cost does not
// grow with the order graph.
func Waits() graph.Snapshot {
	p := snapshotOf(sampleAll())
	if len(p.Deadlocks()) > 0 {
		keepTime() // The caller is waiting to see whether it lasts.
	}
	p.addPools()
	return annotated(p.Snapshot)
}

// Shape returns a number that changes when a saved snapshot goes out of date: new
// call sites have made an edge, or somebody waits, for longer each time.
//
//go:norace
func Shape() uint64 {
	if len(sampleWaiters(uptime()-firstLook(), true))+len(refusals.sample()) > 0 {
		return uint64(uptime())
	}
	order.mu.Lock()
	defer order.mu.Unlock()
	return uint64(order.examples.count)
}
