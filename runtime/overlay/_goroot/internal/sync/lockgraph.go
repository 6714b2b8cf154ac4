package sync

import (
	"internal/race"
	"sync/atomic"
	"unsafe"
)

// LockgraphLockIdle is the fast path of Lock alone. TryLock is slower, since it
// reads the word before it swaps it.
func LockgraphLockIdle(m *Mutex) bool {
	if !atomic.CompareAndSwapInt32(&m.state, 0, mutexLocked) {
		return false
	}
	if race.Enabled {
		race.Acquire(unsafe.Pointer(m))
	}
	return true
}
