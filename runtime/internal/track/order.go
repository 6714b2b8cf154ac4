package track

import "github.com/lockgraph/lockgraph/runtime/internal/sys"

// order is the order graph: what has been taken while what was held, between
// instances. It forgets a lock only when that has been collected.
var order orderGraph

type orderGraph struct {
	// mu guards the graph and everything that it points to.
	mu sys.Mutex
	// pairs finds the first of the edges from one node's ID to another's.
	pairs index[edge]
	// stacks holds one copy of each stack, by hash. They are as many as the
	// program has paths to its locks.
	stacks index[Stack]
	// reported holds a hash of the call sites of each finding.
	reported index[struct{}]
	// convicted holds each pair of stacks that has been part of a finding.
	convicted index[struct{}]
	// disowned holds the stacks at which a hold was taken that was then handed off.
	disowned index[struct{}]
	// examples keeps one edge for each pair of stacks, to stand for those that a
	// snapshot would lack: the deferred ones, and if archiving, those of collected
	// locks, so that a test run's last snapshot shows all that it exercised.
	examples  index[edgeSample]
	archiving bool
	// approaches is a cache of the latest, by hash, and deferred counts their uses
	// by locks that have no vertex.
	approaches [1 << 10]*approach
	deferred   int
	// largest is the size of the largest component that there has been.
	largest int
	// search numbers the current search, for its marks.
	search uint64
}

// A vertex is a lock in the order graph.
type vertex struct {
	node    *node
	out, in link[edge]
	// writers lists the ways in which a write lock has waited for it.
	writers   *writer
	component *component
	// reached is the last search that came to it, and arrivals the ways it did.
	reached  uint64
	arrivals uint8
}

// An edge says that to was awaited while from was held. A pair of locks has one
// for each way of doing so that can deadlock where the others cannot.
type edge struct {
	from, to       *vertex
	fromWay, toWay Way
	// grouped says that it is within a call of InOrder, which may take either
	// lock first; those edges come in pairs.
	grouped bool
	// gates is what was held, from included unless the edge is grouped.
	gates              gates
	descent            uint64
	fromStack, toStack *Stack
	goroutine          int64
	// sibling is the next edge between the same pair.
	sibling *edge
	// Its places among from's, to's, and those that leave from's component.
	out, in, exit link[edge]
}

// A writer is a write lock, which when queued makes readers block each other.
type writer struct {
	gates gates
	stack *Stack
	next  *writer
}

// maxVariants bounds the edges of one kind between a pair, and the writers of a
// lock. Further ones are merged into the last, keeping the gates they share.
const maxVariants = 8

// add records a nesting, and returns the bugs that it is the last piece of.
//
//go:norace
func (o *orderGraph) add(n *nesting) []*finding {
	a := o.approach(n)
	for _, s := range a.sources {
		s.vertex.node.taught = s.vertex.node.taught || !o.void(s.vertex.node, s.stack)
	}
	if o.postpone(a, n.next.node) {
		return nil
	}
	a.goroutine = n.goroutine
	return o.link(a, o.vertex(n.next.node))
}

// link adds the edges by which an approach leads to a lock.
//
//go:norace
func (o *orderGraph) link(a *approach, to *vertex) (found []*finding) {
	if to == nil {
		return nil
	}
	for _, s := range a.sources {
		if s.vertex.node.vertex != s.vertex || s.vertex == to && s.way|a.way != Read || o.void(s.vertex.node, s.stack) {
			continue
		}
		e := edge{
			from: s.vertex, to: to, fromWay: s.way, toWay: a.way, grouped: s.grouped, gates: a.gates,
			descent: a.descent, fromStack: s.stack, toStack: a.stack, goroutine: a.goroutine,
		}
		if o.archiving || a.uses == popular {
			o.keepExample(&e)
		}
		found = o.connect(&e, found)
		if e.grouped {
			e.from, e.to, e.fromWay, e.toWay, e.fromStack, e.toStack = e.to, e.from, e.toWay, e.fromWay, e.toStack, e.fromStack
			if o.archiving {
				o.keepExample(&e)
			}
			found = o.connect(&e, found)
		}
	}
	if a.way == Write && to.addWriter(a.gates, a.stack) {
		found = o.recheck(to, found)
	}
	return found
}

// vertex returns a lock's vertex, or nil if it has been collected while held.
//
//go:norace
func (o *orderGraph) vertex(n *node) *vertex {
	if n.vertex == nil && !n.dead {
		n.vertex = &vertex{node: n}
		for _, a := range o.takeDeferred(n) {
			if a != nil {
				o.link(a, n.vertex) // Nothing leads out of it yet, so no cycle closes.
			}
		}
	}
	return n.vertex
}

//go:norace
func (o *orderGraph) intern(pcs *Stack) *Stack {
	var own Stack
	var k key
	for i := 0; i < len(pcs) && pcs[i] != 0; i++ {
		own[i] = pcs[i]
		k[0], k[1] = mix(k[0], uint64(own[i])), k[1]+uint64(own[i])
	}
	stack := o.stacks.get(k)
	if stack == nil {
		stack = new(Stack)
		*stack = own
		o.stacks.add(k, stack)
	}
	return stack
}

//go:norace
func pair(from, to *vertex) key { return key{from.node.id, to.node.id} }

// connect adds a copy of an edge, unless the graph has one that says as much,
// and adds to found the cycle that it closes.
//
//go:norace
func (o *orderGraph) connect(proposed *edge, found []*finding) []*finding {
	e := o.insert(proposed)
	if e == nil || !o.updateComponents(e) {
		return found
	}
	return o.check(e, found)
}

// insert returns the edge that it added or widened, or nil.
//
//go:norace
func (o *orderGraph) insert(proposed *edge) *edge {
	var last, lastAlike *edge
	alike := 0
	for e := o.pairs.get(pair(proposed.from, proposed.to)); e != nil; e = e.sibling {
		if last = e; e.fromWay != proposed.fromWay || e.toWay != proposed.toWay || e.grouped != proposed.grouped || o.void(e.from.node, e.fromStack) {
			continue
		}
		if e.gates.within(proposed.gates) {
			return nil
		}
		alike, lastAlike = alike+1, e
	}
	if alike == maxVariants {
		lastAlike.gates = lastAlike.gates.common(proposed.gates)
		return lastAlike
	}
	e := new(edge)
	*e = *proposed
	burden(1)
	e.from.out.push(&e.out, e)
	e.to.in.push(&e.in, e)
	if last == nil {
		o.pairs.add(pair(e.from, e.to), e)
	} else {
		last.sibling = e
	}
	return e
}

// addWriter reports whether the write lock can queue where earlier ones cannot.
//
//go:norace
func (v *vertex) addWriter(held gates, stack *Stack) bool {
	end := &v.writers
	for count := 1; *end != nil; count++ {
		w := *end
		if w.gates.within(held) {
			return false
		}
		if count == maxVariants {
			w.gates = w.gates.common(held)
			return true
		}
		end = &w.next
	}
	*end, v.node.written = &writer{gates: held, stack: stack}, true
	return true
}

// recheck looks for the cycles that a new writer has made dangerous.
//
//go:norace
func (o *orderGraph) recheck(v *vertex, found []*finding) []*finding {
	for place := v.out.following(); place != nil; place = place.following() {
		if e := place.value; e.fromWay == Read && e.mayBeOnCycle() {
			found = o.check(e, found)
		}
	}
	return found
}

// remove drops a lock with its edges.
//
//go:norace
func (o *orderGraph) remove(n *node) {
	o.takeDeferred(n)
	v := n.vertex
	if v == nil {
		return
	}
	for _, edges := range [...]*link[edge]{&v.out, &v.in} {
		for place := edges.following(); place != nil; place = edges.following() {
			e := place.value
			e.out.unlink()
			e.in.unlink()
			e.exit.unlink()
			o.pairs.remove(pair(e.from, e.to))
		}
	}
	n.vertex = nil
}

// renew gives a lock a fresh start, but leaves it its name and its holders.
//
//go:norace
func (o *orderGraph) renew(n *node) {
	o.mu.Lock()
	o.remove(n)
	n.id, n.written = newID(), false
	o.mu.Unlock()
}

// sites identifies the code that made an edge: stacks are interned.
//
//go:norace
func (e *edge) sites() key { return key{address(e.fromStack), address(e.toStack)} }

//go:norace
func (o *orderGraph) keepExample(e *edge) {
	if o.examples.get(e.sites()) == nil {
		example := e.sample()
		o.examples.add(e.sites(), &example)
	}
}

//go:norace
func (o *orderGraph) startArchive() {
	o.mu.Lock()
	o.archiving = true
	o.mu.Unlock()
}

//go:norace
func (o *orderGraph) forgetReported() {
	o.mu.Lock()
	handoffSites = [len(handoffSites)]uint64{}
	o.reported, o.convicted = index[struct{}]{}, index[struct{}]{}
	o.mu.Unlock()
}
