package lock

import (
	"sync"
	"unsafe"
)

func memberOf(l sync.Locker) *member {
	m := new(member)
	if err := m.identify(l); err != nil {
		panic(err)
	}
	return m
}

// Queued counts the goroutines asleep in a lock's queues, for handshakes.
func Queued(l sync.Locker) int {
	m := memberOf(l)
	s := &m.core().state
	bucket := s.bucket()
	bucket.mu.Lock()
	defer bucket.mu.Unlock()
	return int(bucket.length(line{s, owners}) + bucket.length(line{s, announced}) + bucket.length(line{s, readers}))
}

// Idle reports whether a lock is as if it had never been taken.
func Idle(l sync.Locker) bool {
	m := memberOf(l)
	return m.core().exclusive.Load() == 0 && m.core().shared.Load() == 0 && Queued(l) == 0
}

// CompareOrder is InOrder's order.
func CompareOrder(a, b *RWMutex) int {
	return memberOf(a).compare(*memberOf(b))
}

// Remembered reports whether the tracker has attached anything to a lock.
//
//go:norace
func Remembered(m *Mutex) bool { return *(*unsafe.Pointer)(unsafe.Pointer(&m.core.tracked)) != nil }
