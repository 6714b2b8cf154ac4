package track

import (
	"runtime"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// An anchor ties a lock to its node. Only the lock points to it, so it is
// collected when the lock is, or is overwritten, and the node is then forgotten.
type anchor struct {
	// home is the lock's address. A copy of the lock has another.
	home uintptr
	node *node
}

// A node is what is known of a lock. It does not keep the lock alive.
type node struct {
	// id is never used again, unlike an address. A recycled lock gets another.
	id uint64
	// epoch counts hand-offs. A hold from an earlier epoch has been released by
	// some other goroutine, which could not edit the holder's record.
	epoch     uint32
	handedOff bool
	// declared says that AllowHandoff was called, and taught that a hold has made a
	// new edge since the last hand-off.
	declared, taught bool
	dead             bool
	// written says that the order graph has seen a writer wait for it.
	written bool
	name    string
	// vertex is nil until the lock enters the order graph.
	vertex *vertex
	// deferred holds the ways in which it has been taken before that.
	deferred [maxDeferred]*approach
	pool     *poolInfo
	// One of sync's locks has an address, and allocation becomes zero when what
	// lies there has been collected.
	address    uintptr
	allocation *uintptr
}

// nodes guards the making of nodes and their hand-offs.
var nodes struct {
	mu     sys.Mutex
	lastID uint64
	// count is of those that are not forgotten.
	count int
}

// enrol numbers a new node, which the caller then publishes. It holds nodes.mu.
//
//go:norace
func (n *node) enrol() {
	nodes.lastID++
	nodes.count++
	n.id = nodes.lastID
	sys.Fence() // others find the node without the mutex
}

// known returns the lock's node, or nil if it has none.
//
//go:norace
func (l *Lock) known() *node {
	if a := l.anchor(); a != nil && a.home == uintptr(unsafe.Pointer(l)) {
		return a.node
	}
	return nil
}

//go:norace
func (l *Lock) newNode() *node {
	a := &anchor{home: uintptr(unsafe.Pointer(l)), node: new(node)}
	nodes.mu.Lock()
	if n := l.known(); n != nil {
		nodes.mu.Unlock()
		return n
	}
	a.node.epoch = l.epoch() // a copy's holds were stamped through the original's anchor
	a.node.enrol()
	l.setAnchor(a)
	nodes.mu.Unlock()
	runtime.AddCleanup(a, (*node).forget, a.node)
	burden(1)
	return a.node
}

// newID returns an ID that no node has.
//
//go:norace
func newID() uint64 {
	nodes.mu.Lock()
	defer nodes.mu.Unlock()
	nodes.lastID++
	return nodes.lastID
}

//go:norace
func (l *Lock) epoch() uint32 {
	if a := l.anchor(); a != nil {
		return a.node.epoch
	}
	return 0
}

// forget drops a lock that has been collected.
//
//go:norace
func (n *node) forget() {
	order.mu.Lock()
	n.dead = true
	order.remove(n)
	order.mu.Unlock()
	nodes.mu.Lock()
	nodes.count--
	nodes.mu.Unlock()
	refusals.drop(n)
	if n.pool != nil {
		n.pool.unlist()
	}
}

// AllowHandoff declares that goroutines release the lock for one another, so
// that its holder proves nothing.
//
//go:norace
func (l *Lock) AllowHandoff() {
	if Enabled {
		n := l.Ref().node()
		n.handedOff, n.declared = true, true
	}
}

// HandedOff reports whether the lock has been handed off, or declared to be.
//
//go:norace
func (l *Lock) HandedOff() bool {
	n := l.known()
	return n != nil && n.handedOff
}

// SetName gives the lock the name that reports use.
//
//go:norace
func (l *Lock) SetName(name string) {
	if Enabled {
		n := l.Ref().node()
		nodes.mu.Lock()
		n.name = name
		nodes.mu.Unlock()
	}
}

// Name returns the lock's name, if it has one. The call must not be concurrent
// with SetName.
//
//go:norace
func (l *Lock) Name() string {
	if n := l.known(); n != nil {
		return n.name
	}
	return ""
}

// describe returns the lock as reports show it.
//
//go:norace
func (n *node) describe(id uint64, way Way) graph.Lock {
	nodes.mu.Lock()
	name := n.name
	nodes.mu.Unlock()
	l := graph.Lock{ID: graph.LockID(id), Kind: way.kind(), Name: unshared(name), HandedOff: n.handedOff, Written: n.written}
	if p := n.pool; p != nil {
		l.Capacity, l.Bulkhead = p.capacity, unshared(p.bulkhead)
	}
	return l
}

// unshared copies another goroutine's string out of the race detector's sight.
//
//go:norace
func unshared(s string) string {
	b := make([]byte, len(s))
	for i := range b {
		b[i] = s[i]
	}
	return string(b)
}

func (w Way) kind() graph.LockKind {
	switch w.Side() {
	case Exclusive:
		return graph.Mutex
	case permit:
		return graph.Pool
	}
	return graph.RWMutex
}

func (w Way) mode() graph.Mode {
	if w.Side() == Read {
		return graph.Shared
	}
	return graph.Exclusive
}
