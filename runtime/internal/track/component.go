package track

// A component is a set of locks that edges have joined into a cycle of any sort,
// harmless or not. Every cycle lies within one, so an edge between two needs no
// search. Components are a union-find forest, and never split.
//
// They form an acyclic graph, kept in a weak topological order, as in Bender,
// Fineman, Gilbert and Tarjan, "A New Approach to Incremental Cycle Detection
// and Related Problems": no edge leads to a lower level. An edge to a higher one
// costs nothing. Any other explores only the components that it raises.
type component struct {
	parent *component
	size   int
	level  int
	// exits lists the hand-written edges out of it, and some that have since
	// been swallowed. None leads to a level below lowestExit.
	exits      link[edge]
	lowestExit int
	// byHand says that it has a hand-written edge inside. InOrder's alone are safe.
	byHand bool
	// reached is the last exploration that came to it, and returns says whether
	// that found a way from here back to its origin.
	reached uint64
	returns bool
}

const noExit = int(^uint(0) >> 1)

// root returns the vertex's component.
//
//go:norace
func (v *vertex) root() *component {
	if v.component == nil {
		v.component = &component{size: 1, lowestExit: noExit}
	}
	for v.component.parent != nil {
		v.component = v.component.parent
	}
	return v.component
}

// mayBeOnCycle reports whether the edge could lie on a cycle that deadlocks.
//
//go:norace
func (e *edge) mayBeOnCycle() bool {
	t := e.from.root()
	return e.from == e.to || t == e.to.root() && t.byHand
}

// updateComponents brings the components up to date with a new edge, and reports whether
// the edge could lie on a cycle.
//
//go:norace
func (o *orderGraph) updateComponents(e *edge) bool {
	from, to := e.from.root(), e.to.root()
	switch {
	case e.from == e.to:
	case from == to:
		from.byHand = from.byHand || !e.grouped
	case e.grouped:
		o.join(from, to)
	case e.exit.value == nil:
		from.exits.push(&e.exit, e)
		o.lower(e)
		o.raise(e.to.root(), e.from.root())
		from = e.from.root()
		o.largest = max(o.largest, from.size)
		from.lowestExit = min(from.lowestExit, e.to.root().level)
	}
	return e.mayBeOnCycle()
}

// raise lifts what lies beyond a component above origin, which now leads to it, and
// merges with origin whatever leads back there.
//
//go:norace
func (o *orderGraph) raise(t, origin *component) {
	if t == origin || t.level > origin.level {
		return
	}
	o.search++
	x := exploration{origin: origin, number: o.search}
	x.visit(t)
	x.merge()
}

// join merges two components as if each led to the other.
//
//go:norace
func (o *orderGraph) join(a, b *component) {
	if a.level < b.level {
		a, b = b, a
	}
	b.level = a.level
	joined := a.union(b)
	o.search++
	x := exploration{origin: joined, number: o.search}
	x.follow(joined)
	x.merge()
}

// An exploration visits the components that are no higher than its origin.
type exploration struct {
	origin    *component
	number    uint64
	returning []*component
}

// visit reports whether t leads back to the origin, and raises it if not.
//
//go:norace
func (x *exploration) visit(t *component) bool {
	switch {
	case t == x.origin:
		return true
	case t.reached == x.number:
		return t.returns
	case t.level > x.origin.level:
		return false
	}
	t.reached, t.returns = x.number, x.follow(t)
	t.level = x.origin.level + 1
	if t.returns {
		t.level = x.origin.level
		x.returning = append(x.returning, t)
	}
	return t.returns
}

// follow visits what t leads to, and reports whether any leads to the origin.
//
//go:norace
func (x *exploration) follow(t *component) (returns bool) {
	if t.lowestExit > x.origin.level {
		return false
	}
	lowest := noExit
	for place := t.exits.following(); place != nil; {
		e := place.value
		place = place.following()
		if next := e.to.root(); next == t {
			e.exit.unlink()
			t.byHand = true
		} else {
			returns = x.visit(next) || returns
			lowest = min(lowest, next.level)
		}
	}
	t.lowestExit = lowest
	return returns
}

//go:norace
func (x *exploration) merge() {
	merged := x.origin
	for _, t := range x.returning {
		merged = merged.union(t)
		merged.byHand = true
	}
}

// union merges two components of one level. The smaller points to the larger, so a
// long-lived one keeps no short-lived ones alive.
//
//go:norace
func (t *component) union(other *component) *component {
	if t.size < other.size {
		t, other = other, t
	}
	other.parent = t
	t.size += other.size
	t.byHand = t.byHand || other.byHand
	t.lowestExit = min(t.lowestExit, other.lowestExit)
	t.exits.absorb(&other.exits)
	return t
}
