package track

import (
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A sideTable finds the nodes of sync's locks by address. Only a lock that has
// been nested, written, handed off or looked at has one.
//
// It is an open hash table that is read without a mutex. Writers hold nodes.mu,
// and never empty a slot: they publish a new table.
type sideTable struct {
	slots []*node
	used  int
}

var addresses = newSideTable(0)

func newSideTable(room int) *sideTable {
	size := 64
	for size < 2*room {
		size *= 2
	}
	return &sideTable{slots: make([]*node, size)}
}

// slot returns the place of an address, which is empty if it is not there.
//
//go:norace
func (t *sideTable) slot(address uintptr) **node {
	for i := uint64(address) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if n := *slot; n == nil || n.address == address {
			return slot
		}
	}
}

// nodeAt returns the node of the lock that is at an address now, or nil.
//
//go:norace
func nodeAt(address uintptr) *node {
	// The slot may have been filled meanwhile, for another address.
	if n := *addresses.slot(address); n != nil && n.address == address && *n.allocation != 0 {
		return n
	}
	return nil
}

//go:norace
func newNodeAt(lock unsafe.Pointer) *node {
	n := &node{address: uintptr(lock), allocation: host.Watch(lock)}
	nodes.mu.Lock()
	if known := nodeAt(n.address); known != nil {
		nodes.mu.Unlock()
		return known
	}
	n.enrol()
	collected := addresses.put(n)
	if addresses.used > len(addresses.slots)*3/4 {
		collected = append(collected, rebuildSideTable()...)
	}
	nodes.mu.Unlock()
	forgetAll(collected)
	burden(1)
	return n
}

// put returns the node of a collected lock that was at the same address, if any.
//
//go:norace
func (t *sideTable) put(n *node) (replaced []*node) {
	slot := t.slot(n.address)
	if *slot == nil {
		t.used++
	} else {
		replaced = append(replaced, *slot)
	}
	*slot = n
	return replaced
}

// rebuildSideTable leaves out the nodes of collected locks, and returns them.
//
//go:norace
func rebuildSideTable() (collected []*node) {
	t := newSideTable(addresses.used - addresses.countCollected())
	for _, n := range addresses.slots {
		if n != nil && *n.allocation == 0 {
			collected = append(collected, n)
		} else if n != nil {
			t.put(n)
		}
	}
	sys.Fence()
	addresses = t
	return collected
}

//go:norace
func (t *sideTable) countCollected() (count int) {
	for _, n := range t.slots {
		if n != nil && *n.allocation == 0 {
			count++
		}
	}
	return count
}

// sweepSideTable forgets the locks of sync's that have been collected.
//
//go:norace
func sweepSideTable() {
	if addresses.countCollected() == 0 {
		return
	}
	nodes.mu.Lock()
	collected := rebuildSideTable()
	nodes.mu.Unlock()
	forgetAll(collected)
}

func forgetAll(collected []*node) {
	for _, n := range collected {
		n.forget()
	}
}
