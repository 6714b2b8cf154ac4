package track

import (
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/seam"
)

// host is what the overlay has added to the runtime, or nil.
var host *seam.Runtime

// Host lets the tracker serve sync's locks. It must precede the first [SyncRef]. It
// returns what sync needs to list a goroutine's only hold itself.
//
//go:norace
func Host(r *seam.Runtime) (records *[len(recent)]*seam.Record, epoch *uint32) {
	host = r
	return (*[len(recent)]*seam.Record)(unsafe.Pointer(&recent)), &syncEpoch
}

// syncEpoch counts the hand-offs of all of sync's locks. A hold is stamped with it
// because finding the lock's own count would take a search of the side table.
var syncEpoch uint32

// CommitSync is Commit for one of sync's locks. It needs no fence: with a host, the
// record of a goroutine that lives is never retired.
//
//go:norace
func (g *Goroutine) CommitSync(h *Hold, lock unsafe.Pointer, way Way) bool {
	h.stamp, h.seen, h.lock = stamp{epoch: syncEpoch, way: way}, 0, SyncRef(lock)
	return g.n == 1 && way != Write && g.group == 0
}

// ReleaseNewestSync is ReleaseNewest for one of sync's locks.
//
//go:norace
func (g *Goroutine) ReleaseNewestSync(lock unsafe.Pointer) bool {
	return g.pop(SyncRef(lock), syncEpoch)
}

// mayRun reports whether the host knows that the goroutine has not exited.
//
//go:norace
func (g *Goroutine) mayRun() bool { return host != nil && (g.g == 0 || host.Lives(g.g, g.id)) }
