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
	s := lock.Snapshot()
	s.Locks = slices.DeleteFunc(s.Locks, func(l graph.Lock) bool { return l.Kind == graph.Pool && l.Name == OwnPool })
	return s
}
