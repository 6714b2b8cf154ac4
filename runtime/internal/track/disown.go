package track

// A hold that another goroutine releases orders nothing: whatever its taker waits
// for meanwhile, the lock comes free. That shows only at the release, when the hold
// may have made edges and reports already. This file takes those back. The lock's
// other holds, which their takers release, count as before.

import (
	"slices"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// void reports whether the edge starts at a hold that its taker need not release.
//
//go:norace
func (o *orderGraph) void(from *node, taken *Stack) bool {
	return from.declared || o.disowned.get(key{address(taken)}) != nil
}

// disownHolds voids the edges of the lock's holds, which are being handed off.
// Only a lock that has made a new edge since its last hand-off costs a search.
//
//go:norace
func (n *node) disownHolds() {
	if !order.takeTaught(n) {
		return
	}
	var stacks []Stack
	for i := range shards {
		stacks = shards[i].appendTakings(stacks, n)
	}
	order.disown(stacks)
}

//go:norace
func (o *orderGraph) takeTaught(n *node) (taught bool) {
	o.mu.Lock()
	taught, n.taught = n.taught, false
	o.mu.Unlock()
	return taught
}

//go:norace
func (s *shard) appendTakings(stacks []Stack, n *node) []Stack {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.records.values() {
		for i := range g.n {
			if l := g.holds[i].lock; l.p != nil && l.known() == n {
				stacks = append(stacks, g.holds[i].Stack)
			}
		}
	}
	return stacks
}

//go:norace
func (o *orderGraph) disown(stacks []Stack) {
	o.mu.Lock()
	for i := range stacks {
		if k := (key{address(o.intern(&stacks[i]))}); o.disowned.get(k) == nil {
			o.disowned.add(k, new(struct{}))
		}
	}
	o.mu.Unlock()
	reports.retract()
}

// A prediction is a cycle or reread that has been reported.
type prediction struct {
	// holds has where the first lock of each edge was taken.
	holds  []*Stack
	sites  string
	report *graph.Report
}

//go:norace
func (p prediction) void() (void bool) {
	order.mu.Lock()
	for _, taken := range p.holds {
		void = void || order.disowned.get(key{address(taken)}) != nil
	}
	order.mu.Unlock()
	return void
}

// predict reports a cycle or reread, unless one with the same sites stands.
func (d *reportLog) predict(r graph.Report, holds []*Stack) {
	p := prediction{holds: holds, sites: string(r.Kind) + sites(r.Edges)}
	if p.void() || !d.firstAt(p.sites) {
		return
	}
	if p.report = d.submit(r); p.report != nil {
		d.mu.Lock()
		d.predictions = append(d.predictions, p)
		d.mu.Unlock()
		d.retract()
	}
}

// retract withdraws the predictions that rest on a void edge.
func (d *reportLog) retract() {
	var void []*graph.Report
	d.mu.Lock()
	d.predictions = slices.DeleteFunc(d.predictions, func(p prediction) bool {
		if !p.void() {
			return false
		}
		delete(d.shown, p.sites)
		void = append(void, p.report)
		return true
	})
	d.mu.Unlock()
	for _, r := range void {
		d.withdraw(r)
	}
}
