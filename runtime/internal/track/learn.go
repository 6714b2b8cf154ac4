package track

import "math/bits"

// window bounds the work of learning from one acquisition. A lock gets an edge
// from each of the newest holds, and the oldest serve as its gates.
const window = 16

// seen remembers, by hash, the nestings that are already in the order graph, so
// that a familiar one takes no mutex. It is only a cache. Node IDs are never
// reused, so nothing in it goes stale.
var seen [1 << 15][2]uint64

// learn adds to the order graph what the newest hold shows.
//
//go:norace
func (g *Goroutine) learn(h *Hold) {
	if g.n == window+1 {
		g.descents++
	}
	if h.way&Try != 0 || g.reporting {
		return
	}
	var hash, jobs uint64
	last := g.n - 1
	if last > 1 { // A pair is spared the check.
		jobs = h.jobSite()
	}
	for i := 0; i < last; i = nextInWindow(i, last) {
		held := &g.holds[i]
		if jobs != 0 && held.takenAt(jobs) {
			continue
		}
		ref := held.lock
		n := ref.anchored()
		if n == nil {
			n = ref.node()
		}
		if held.ended(n) {
			held.noteHandoff(n)
		} else if n.orders() {
			hash = step(hash, held.label(n, h))
		}
	}
	if hash == 0 && h.way != Write {
		return
	}
	ref := h.lock
	n := ref.anchored()
	if n == nil {
		n = ref.node()
	}
	hash = step(hash, h.label(n, h))
	if slot := &seen[hash%uint64(len(seen))]; slot[0] != hash && slot[1] != hash {
		if !g.dropOverwritten(h, n) {
			slot[0], slot[1] = hash, slot[0]
		}
		g.learnNew(h, jobs)
	}
}

// dropOverwritten ends an earlier hold that would have kept out the newest. The
// lock was zeroed while it was held.
//
//go:norace
func (g *Goroutine) dropOverwritten(newest *Hold, n *node) (dropped bool) {
	last := g.n - 1
	for i := 0; i < last; i = nextInWindow(i, last) {
		if h := &g.holds[i]; h.lock.known() == n && !h.ended(n) && (h.way.Side() != Read || newest.way != Read) {
			h.lock, dropped = released, true
		}
	}
	return dropped
}

// nextInWindow steps through the oldest and the newest of the holds before last.
func nextInWindow(i, last int) int {
	if i == window-1 {
		return max(window, last-window)
	}
	return i + 1
}

// step adds a word to a hash, with one multiplication.
func step(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

// orders reports whether holding the lock matters to the order graph. A permit does
// only as a gate, which takes a pool of one.
//
//go:norace
func (n *node) orders() bool { return n.pool == nil || n.pool.capacity == 1 }

// label identifies the hold's part in a nesting that ends with newest.
//
//go:norace
func (h *Hold) label(n *node, newest *Hold) uint64 {
	// After a hand-off, the same nesting may be one that counts.
	label := n.id<<3 ^ uint64(n.epoch)<<40 | uint64(h.way.Side())
	if h.groupedWith(newest) {
		label |= 4
	}
	return label
}

//go:norace
func (h *Hold) groupedWith(other *Hold) bool { return h.group != 0 && h.group == other.group }

// learnNew adds a nesting that may be new, and reports what it completes. It
// leaves out the holds that were taken at the site jobs.
//
//go:norace
func (g *Goroutine) learnNew(h *Hold, jobs uint64) {
	var buf [4]taking
	held, last := buf[:0], g.n-1
	for i := 0; i < last; i = nextInWindow(i, last) {
		other := &g.holds[i]
		if jobs != 0 && other.takenAt(jobs) {
			continue
		}
		n := other.lock.node()
		if epoch := n.epoch; !other.ended(n) && n.orders() {
			held = append(held, taking{n, epoch, other.way.Side(), &other.Stack, other.groupedWith(h), i >= last-window && n.pool == nil})
		}
	}
	n := nesting{held: held, next: taking{node: h.lock.node(), way: h.way, stack: &h.Stack}, goroutine: g.id}
	if last >= window {
		n.descent = mix(uint64(g.id), uint64(g.descents)<<32)
	}
	order.mu.Lock()
	found := order.add(&n)
	order.mu.Unlock()
	g.reporting = true
	for _, t := range held {
		if t.node.epoch != t.epoch { // It was handed off just now.
			t.node.disownHolds()
		}
	}
	for _, f := range found {
		f.submit()
	}
	g.reporting = false
}

// A nesting is one acquisition with what was held at the time.
type nesting struct {
	held      []taking
	next      taking
	goroutine int64
	// descent is the same for the steps of one nesting deeper than the window,
	// and otherwise zero.
	descent uint64
}

// A taking is one lock of a nesting.
type taking struct {
	node  *node
	epoch uint32
	way   Way
	stack *Stack
	// grouped says that one call of InOrder took this and the next.
	grouped bool
	// leads says that it gets an edge: it is a lock among the newest holds.
	leads bool
}

// gates returns the locks that are certain to be held while the next is awaited:
// InOrder's own might be taken in another order.
//
//go:norace
func (n *nesting) gates() gates {
	var all gates
	for _, t := range n.held {
		if !t.grouped {
			all = append(all, gateOf(t.node, t.way))
		}
	}
	return all
}
