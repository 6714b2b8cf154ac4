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
	for i := range shards {
		shards[i].sweep()
	}
	sys.AfterGC(sweep)
}

//go:norace
func (s *shard) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	sys.Acquire(unsafe.Pointer(&shards))
	for _, e := range s.records.chains {
		for ; e != nil; e = e.next {
			for i := range e.value.n {
				e.value.holds[i].weaken()
			}
		}
	}
	s.prune()
}

// weaken keeps a hold from keeping its lock's owner alive, once it has lasted
// from one collection to the next: programs do drop objects that are locked.
//
//go:norace
func (h *Hold) weaken() {
	switch l := h.lock; {
	case l == nil || l == released:
	case !h.aged:
		h.aged = true
	case !l.isGhost():
		h.swap(l, l.node().ghost())
	}
}

// swap replaces the hold's lock with its ghost, unless the owner has moved on.
// If the owner has come back to the same lock, the ghost is as good.
//
//go:norace
func (h *Hold) swap(l, ghost *Lock) {
	sys.Hide()
	atomic.CompareAndSwapPointer((*unsafe.Pointer)(unsafe.Pointer(&h.lock)), unsafe.Pointer(l), unsafe.Pointer(ghost))
	sys.Show()
}

// publish follows the allocation of holds. It orders that before their use by
// goroutines that read them without a mutex, and, for the race detector, before
// the sweeper's atomic operations. Only the sweeper acquires what it releases.
func publish() {
	sys.Fence()
	sys.Release(unsafe.Pointer(&shards))
}
