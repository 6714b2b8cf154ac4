package track

import (
	"sync/atomic"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

func init() {
	if Enabled {
		sys.AfterGC(sweep)
	}
}

// sweep runs after each garbage collection. It lets go of the records of
// goroutines that have exited, and of locks that are never going to be released.
func sweep() {
	sweepSideTable()
	order.dropDeadApproaches()
	for i := range shards {
		shards[i].sweep(false)
	}
	pressure.reset()
	sys.AfterGC(sweep)
}

// sweep weakens the holds that have lasted from one collection to the next, or
// all: programs do drop objects that are locked.
//
//go:norace
func (s *shard) sweep(all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sys.Acquire(unsafe.Pointer(&shards))
	for _, e := range s.records.chains {
		for ; e != nil; e = e.next {
			for i := range e.value.n {
				e.value.holds[i].weaken(all)
			}
		}
	}
	s.prune()
}

// weaken keeps a hold from keeping its lock's owner alive.
//
//go:norace
func (h *Hold) weaken(evenIfNew bool) {
	h.seen.note()
	switch l := h.lock; {
	case l.p == nil || l.kind() == refWeak:
	case !h.aged && !evenIfNew:
		h.aged = true
	default:
		// The swap fails if the owner has moved on. If it has come back to the same
		// lock, the weak reference is as good.
		weak := l.node().weakRef()
		sys.Hide()
		atomic.CompareAndSwapPointer(&h.lock.p, l.p, weak.p)
		sys.Show()
	}
}

// publish follows the allocation of holds. It orders that before their use by
// goroutines that read them without a mutex, and, for the race detector, before
// the sweeper's atomic operations. Only the sweeper acquires what it releases.
func publish() {
	sys.Fence()
	sys.Release(unsafe.Pointer(&shards))
}
