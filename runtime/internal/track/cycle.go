package track

// A path is a chain of edges that different goroutines can be stuck on at once,
// linked from its last edge back to its first.
type path struct {
	edge *edge
	// writer makes the previous edge wait for this one, if both are readers.
	writer *writer
	before *path
	// byHand says that some edge is not from InOrder.
	byHand bool
}

// maxPaths bounds a search, which gates can make exponential. Beyond it, only
// the first path to each lock is followed.
const maxPaths = 1 << 10

// largeComponent is the size beyond which an edge whose call sites are already in
// a finding is only checked for a cycle of two. Each new pair of accounts in a
// faulty transfer would otherwise search them all, to find the same bug again.
const largeComponent = 64

// A cycleSearch looks, breadth first, for a cycle that can deadlock.
type cycleSearch struct {
	*orderGraph
	first *edge
	queue []*path
	// brief limits it to cycles of two.
	brief bool
}

// check adds to found a shortest such cycle that starts with an edge, unless its
// call sites have been reported.
//
//go:norace
func (o *orderGraph) check(first *edge, found []*finding) []*finding {
	o.search++
	s := cycleSearch{orderGraph: o, first: first}
	s.brief = first.from.root().size > largeComponent && o.convicted.get(first.sites()) != nil
	last, closer := s.run()
	if last == nil || !o.unreported(last) {
		return found
	}
	return append(found, newFinding(last, closer))
}

// run returns the cycle, and the writer if any that makes its last edge wait for
// its first.
//
//go:norace
func (s *cycleSearch) run() (*path, *writer) {
	start := &path{edge: s.first, byHand: !s.first.grouped}
	if s.void(s.first.from.node, s.first.fromStack) {
		return nil, nil
	}
	if s.first.from == s.first.to {
		return s.close(start)
	}
	if s.brief {
		return s.closeByOneEdge(start)
	}
	s.queue = append(s.queue, start)
	// Trying every queued path before expanding another spares most of a level.
	for tried, expanded := 0, 0; expanded < len(s.queue); expanded++ {
		for ; tried < len(s.queue); tried++ {
			if last, closer := s.closeByOneEdge(s.queue[tried]); last != nil {
				return last, closer
			}
		}
		s.expand(s.queue[expanded])
	}
	return nil, nil
}

//go:norace
func (s *cycleSearch) closeByOneEdge(p *path) (*path, *writer) {
	for e := s.pairs.get(pair(p.edge.to, s.first.from)); e != nil; e = e.sibling {
		if last, closer := s.close(p.extended(e)); last != nil && !s.void(e.from.node, e.fromStack) {
			return last, closer
		}
	}
	return nil, nil
}

// close returns p, which is nil or has come back to its start, if it deadlocks.
//
//go:norace
func (s *cycleSearch) close(p *path) (*path, *writer) {
	if p == nil || !p.byHand {
		return nil, nil
	}
	if w, blocks := p.blockedBy(s.first); blocks {
		return p, w
	}
	return nil, nil
}

// expand queues the paths that are one edge longer than p.
//
//go:norace
func (s *cycleSearch) expand(p *path) {
	within := s.first.from.root()
	for place := p.edge.to.out.following(); place != nil; place = place.following() {
		e := place.value
		if s.void(e.from.node, e.fromStack) || e.to.root() != within || len(s.queue) > maxPaths && s.arrived(p, e) || p.visits(e.to) {
			continue
		}
		if longer := p.extended(e); longer != nil {
			s.arrive(p, e)
			s.queue = append(s.queue, longer)
		}
	}
}

// arrival returns a bit for the way in which p, extended by e, ends.
//
//go:norace
func arrival(p *path, e *edge) uint8 {
	bit := uint8(1) << e.toWay
	if p.byHand || !e.grouped {
		bit <<= 4
	}
	return bit
}

//go:norace
func (s *cycleSearch) arrived(p *path, e *edge) bool {
	return e.to.reached == s.search && e.to.arrivals&arrival(p, e) != 0
}

//go:norace
func (s *cycleSearch) arrive(p *path, e *edge) {
	if e.to.reached != s.search {
		e.to.reached, e.to.arrivals = s.search, 0
	}
	e.to.arrivals |= arrival(p, e)
}

//go:norace
func (p *path) visits(v *vertex) bool {
	for ; p != nil; p = p.before {
		if p.edge.to == v || p.edge.from == v {
			return true
		}
	}
	return false
}

// extended returns p followed by e, or nil if they cannot be stuck together.
//
//go:norace
func (p *path) extended(e *edge) *path {
	if p.excludes(e.gates, e.descent) {
		return nil
	}
	w, blocks := p.blockedBy(e)
	if !blocks {
		return nil
	}
	return &path{edge: e, writer: w, before: p, byHand: p.byHand || !e.grouped}
}

// excludes reports whether some goroutine on the path keeps out one that holds
// those gates. Steps of one descent are a single goroutine's, which has no edge
// from the start of so deep a nesting straight to its end.
//
//go:norace
func (p *path) excludes(held gates, descent uint64) bool {
	for ; p != nil; p = p.before {
		if (descent == 0 || descent != p.edge.descent) && p.edge.gates.excludes(held) {
			return true
		}
		if p.writer != nil && p.writer.gates.excludes(held) {
			return true
		}
	}
	return false
}

// blockedBy reports whether the goroutine on e keeps the path's last one waiting.
// Between readers that takes a writer, which must be free to queue.
//
//go:norace
func (p *path) blockedBy(e *edge) (*writer, bool) {
	if p.edge.toWay != Read || e.fromWay != Read {
		return nil, true
	}
	for w := e.from.writers; w != nil; w = w.next {
		if !p.excludes(w.gates, 0) && !e.gates.excludes(w.gates) {
			return w, true
		}
	}
	return nil, false
}
