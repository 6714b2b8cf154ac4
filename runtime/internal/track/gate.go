package track

// A gate is a lock that is held during some step: its node's ID, and in the
// lowest bit whether it is shared. It outlives its lock.
type gate uint64

//go:norace
func gateOf(n *node, way Way) gate {
	if way == Read {
		return gate(n.id<<1 | 1)
	}
	return gate(n.id << 1)
}

func (g gate) id() uint64   { return uint64(g >> 1) }
func (g gate) shared() bool { return g&1 != 0 }

// gates is all that is held during one step. It is never changed.
type gates []gate

// excludes reports whether two goroutines cannot hold these at the same time.
//
//go:norace
func (gs gates) excludes(others gates) bool {
	for _, other := range others {
		if gs.bars(other) {
			return true
		}
	}
	return false
}

//go:norace
func (gs gates) bars(other gate) bool {
	for _, g := range gs {
		if g.id() == other.id() && (!g.shared() || !other.shared()) {
			return true
		}
	}
	return false
}

// implies reports whether holding these keeps out all that holding other does.
//
//go:norace
func (gs gates) implies(other gate) bool {
	for _, g := range gs {
		if g.id() == other.id() && (other.shared() || !g.shared()) {
			return true
		}
	}
	return false
}

// within reports whether whatever can run beside others can run beside these.
//
//go:norace
func (gs gates) within(others gates) bool {
	for _, g := range gs {
		if !others.implies(g) {
			return false
		}
	}
	return true
}

// common returns what two steps both hold.
//
//go:norace
func (gs gates) common(others gates) gates {
	var both gates
	for _, g := range gs {
		if others.implies(g) {
			both = append(both, g)
		} else if others.implies(g | 1) {
			both = append(both, g|1)
		}
	}
	return both
}
