package track

import "github.com/lockgraph/lockgraph/runtime/graph"

// Waits returns the wait-for graph alone. Unlike [Snapshot], its cost does not
// grow with the order graph.
func Waits() graph.Snapshot {
	p := pictureOf(sampleAll())
	p.addPools()
	return p.Snapshot
}

// Shape returns a number that changes as the order graph does.
//
//go:norace
func Shape() uint64 {
	order.mu.Lock()
	defer order.mu.Unlock()
	return mix(uint64(order.stacks.count)<<32, uint64(order.pairs.count))
}
