package track

// An approach is a nesting without the lock that it leads to. The locks of a
// table's entries are all taken by the same one, under the table's.
//
// A lock under which nothing is taken lies on no cycle. So it only points to its
// approaches, which costs nothing, and gets a vertex and edges if that changes.
type approach struct {
	hash    uint64
	sources []source
	gates   gates
	way     Way
	stack   *Stack
	// descent is the nesting's, and goroutine that of the latest to get edges.
	descent   uint64
	goroutine int64
	// grouped says that some edge is InOrder's, and so also leads back.
	grouped bool
	uses    int
}

// A source is a held lock that gets an edge.
type source struct {
	vertex  *vertex
	way     Way
	stack   *Stack
	grouped bool
}

// popular is how many locks get their edges from an approach before the rest are
// deferred, so that a small graph is whole in a snapshot.
const popular = 16

// maxDeferred is room for a lock that is taken both alone and under another.
const maxDeferred = 2

// approach returns the approach of a nesting, shared with others if it can be.
//
//go:norace
func (o *orderGraph) approach(n *nesting) *approach {
	hash := n.hash()
	cached := &o.approaches[hash%uint64(len(o.approaches))]
	if *cached == nil || (*cached).hash != hash {
		a := &approach{hash: hash, gates: n.gates(), way: n.next.way, stack: o.intern(n.next.stack), descent: n.descent}
		for _, t := range n.held {
			if t.leads && o.vertex(t.node) != nil {
				a.sources = append(a.sources, source{t.node.vertex, t.way, o.intern(t.stack), t.grouped})
				a.grouped = a.grouped || t.grouped
			}
		}
		*cached = a
	}
	(*cached).uses++
	return *cached
}

// hash is of all but the lock that is taken.
//
//go:norace
func (n *nesting) hash() uint64 {
	hash := hashStack(step(n.descent, uint64(n.next.way)+1), n.next.stack)
	for _, t := range n.held {
		label := t.node.id<<3 | uint64(t.way)
		if t.grouped {
			label |= 4
		}
		hash = hashStack(step(hash, label), t.stack)
	}
	return hash
}

//go:norace
func hashStack(hash uint64, pcs *Stack) uint64 {
	for i := 0; i < len(pcs) && pcs[i] != 0; i++ {
		hash = step(hash, uint64(pcs[i]))
	}
	return hash
}

// postpone leaves an approach with a lock that has no vertex, if there is room.
// One with a name is worth showing.
//
//go:norace
func (o *orderGraph) postpone(a *approach, n *node) bool {
	if a.uses <= popular || a.grouped || n.vertex != nil || n.dead || len(n.name) > 0 {
		return false
	}
	for i, known := range &n.deferred {
		if known == nil {
			n.deferred[i], n.written = a, n.written || a.way == Write
			o.deferred += len(a.sources)
		}
		if n.deferred[i] == a {
			return true
		}
	}
	return false
}

//go:norace
func (o *orderGraph) takeDeferred(n *node) (taken [maxDeferred]*approach) {
	for i, a := range &n.deferred {
		if taken[i], n.deferred[i] = a, nil; a != nil {
			o.deferred -= len(a.sources)
		}
	}
	return taken
}

// dropDeadApproaches keeps the cache from holding on to dead locks.
//
//go:norace
func (o *orderGraph) dropDeadApproaches() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, a := range &o.approaches {
		for j := 0; a != nil && j < len(a.sources); j++ {
			if a.sources[j].vertex.node.dead {
				o.approaches[i] = nil
			}
		}
	}
}
