// Package live looks at this program's locks on behalf of the debug endpoint
// and the metrics.
package live

import (
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// OwnPool names the semaphore that bounds the endpoint's work.
const OwnPool = "lockgraph endpoint"

// Snapshot is [lock.Snapshot] without the pool that looking itself uses.
func Snapshot() graph.Snapshot {
	s, own := lock.Snapshot(), map[graph.LockID]bool{}
	for _, l := range s.Locks {
		if l.Kind == graph.Pool && l.Name == OwnPool {
			own[l.ID] = true
		}
	}
	s.Locks = slices.DeleteFunc(s.Locks, func(l graph.Lock) bool { return own[l.ID] })
	// A permit from Acquire is listed under a made-up holder of its own.
	s.Goroutines = slices.DeleteFunc(s.Goroutines, func(g graph.Goroutine) bool { return len(g.Holds) > 0 && own[g.Holds[0].Lock] })
	return s
}
