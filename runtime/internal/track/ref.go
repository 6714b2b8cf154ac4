package track

import "unsafe"

// A Ref names a lock in one word, so that others can read it, or swap it, while
// its holder runs. Its lowest bits say what it points into. The zero value is none.
type Ref struct{ p unsafe.Pointer }

const (
	// refLock is a [Lock]: one of package lock's, or a pool.
	refLock = iota
	// refSync is one of package sync's, which has no room for the tracker. It may
	// lie in C's memory, and is never read.
	refSync
	// refWeak is the lock's node, which does not keep the lock alive.
	refWeak

	refKinds = 4
)

// Ref returns a reference to the lock.
func (l *Lock) Ref() Ref { return Ref{unsafe.Pointer(l)} }

// SyncRef returns a reference to a sync.Mutex or sync.RWMutex.
func SyncRef(lock unsafe.Pointer) Ref { return Ref{unsafe.Add(lock, refSync)} }

func (n *node) weakRef() Ref { return Ref{unsafe.Add(unsafe.Pointer(n), refWeak)} }

func (r Ref) kind() uintptr { return uintptr(r.p) % refKinds }

// anchored is known for a [Lock] alone, small enough to inline.
//
//go:norace
func (r Ref) anchored() *node {
	if r.kind() != refLock {
		return nil
	}
	return (*Lock)(r.p).known()
}

// known returns the lock's node, or nil if it has none.
//
//go:norace
func (r Ref) known() *node {
	switch r.kind() {
	case refSync:
		return nodeAt(uintptr(r.p) - refSync)
	case refWeak:
		return (*node)(unsafe.Add(r.p, -refWeak))
	}
	return (*Lock)(r.p).known()
}

// node returns the lock's node, making one if need be.
//
//go:norace
func (r Ref) node() *node {
	switch n := r.known(); {
	case n != nil:
		return n
	case r.kind() == refSync:
		return newNodeAt(unsafe.Add(r.p, -refSync))
	}
	return (*Lock)(r.p).newNode()
}

// epoch returns what a new hold of the lock is stamped with.
//
//go:norace
func (r Ref) epoch() uint32 {
	switch r.kind() {
	case refSync:
		return syncEpoch
	case refWeak:
		return r.known().epoch
	}
	return (*Lock)(r.p).epoch()
}

// handOff notes that the lock was released by a goroutine that did not take it.
//
//go:norace
func (r Ref) handOff() {
	n := r.node()
	// Once the hold is void its taker may drop it, and until then it may make edges.
	n.disownHolds()
	defer n.disownHolds()
	nodes.mu.Lock()
	if r.kind() == refSync {
		syncEpoch++
		n.epoch = syncEpoch
	} else {
		n.epoch++
	}
	n.handedOff = true
	nodes.mu.Unlock()
}
