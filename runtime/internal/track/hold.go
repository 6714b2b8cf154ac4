package track

import "github.com/lockgraph/lockgraph/runtime/internal/sys"

// A Hold is a lock that a goroutine has taken.
type Hold struct {
	// lock is none while the hold is only reserved. The sweeper may weaken it.
	lock Ref
	stamp
	// Stack is where it was taken.
	Stack Stack
	// seen is when somebody first saw the hold, or zero. Taking a lock reads no
	// clock, so this is all that is known of its age.
	seen moment
	_    [8]byte // see inline in Goroutine
}

// A stamp is the word of a hold that each acquisition sets afresh.
type stamp struct {
	epoch uint32
	way   Way
	// aged says that the sweeper has seen the hold before.
	aged  bool
	group uint16
}

// released fills the place of a hold that ended out of turn.
var released = (&node{dead: true}).weakRef()

// void reports whether the hold has ended. It is given the hold's lock, read
// once, since that may change under anybody but the owner.
//
//go:norace
func (h *Hold) void(l Ref) bool {
	if l.p == nil {
		return false
	}
	n := l.known()
	return n != nil && h.ended(n)
}

// ended is void for a hold whose lock's node is at hand.
//
//go:norace
func (h *Hold) ended(n *node) bool { return n.dead || n.handedOff && int32(n.epoch-h.epoch) > 0 }

// The fast way to take a lock is spelled out by the caller, from parts small
// enough to inline: Reserve, one atomic operation on the lock, which is also
// the fence that Goroutine.key needs, and then Cancel, or Commit and Settle.

// Reserve sets aside a hold, or returns nil if there is no room or no record.
//
//go:norace
func (g *Goroutine) Reserve() *Hold {
	if g == nil || uint(g.n) >= uint(len(g.holds)) {
		return nil
	}
	g.n++
	return &g.holds[g.n-1]
}

// Cancel gives back the hold that was just reserved.
//
//go:norace
func (g *Goroutine) Cancel() { g.n-- }

// Commit fills in the hold that was just reserved, apart from its stack. If it
// returns false, the caller must call Settle once the stack is there.
//
//go:norace
func (g *Goroutine) Commit(h *Hold, l *Lock, way Way) bool {
	h.stamp, h.seen, h.lock = stamp{epoch: l.epoch(), way: way}, 0, l.Ref()
	return g.key != retired && !learning
}

// Settle finishes what Commit could not.
//
//go:norace
func (g *Goroutine) Settle() {
	h := &g.holds[g.n-1]
	if g.key == retired {
		l := h.lock
		h.lock.p = nil
		g.n--
		g.current().Acquired(l, h.way, &h.Stack)
		return
	}
	h.group = g.group
	if learning && (g.n > 1 || h.way == Write) {
		g.learn(h)
	}
}

// Acquired records that the goroutine has taken a lock.
//
//go:norace
func (g *Goroutine) Acquired(l Ref, way Way, at *Stack) {
	stack := *at // it may lie in a hold that is about to be reused
	g, h := g.add(l, way)
	h.Stack, h.group = stack, g.group
	if learning {
		g.learn(h)
	}
}

// add appends a hold with no stack to the goroutine's record, and returns both.
//
//go:norace
func (g *Goroutine) add(l Ref, way Way) (*Goroutine, *Hold) {
	for ; ; g = g.current() {
		if g.n == len(g.holds) {
			g.makeRoom()
		}
		h := g.Reserve()
		if sys.Fence(); g.key != retired {
			h.stamp, h.seen, h.lock = stamp{epoch: l.epoch(), way: way}, 0, l
			return g, h
		}
		g.Cancel()
	}
}

// makeRoom closes the gaps among the holds, and leaves as many free as in use.
//
//go:norace
func (g *Goroutine) makeRoom() {
	g.relieveHoard()
	s := shardOf(g.id)
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := 0
	for i := range g.n {
		h := g.holds[i]
		g.holds[i].lock.p = nil
		if !h.void(h.lock) {
			g.holds[kept] = h
			kept++
		} else if n := h.lock.known(); n != nil {
			h.noteHandoff(n)
		}
	}
	g.n, g.oldest = kept, 0
	if 2*kept > len(g.holds) {
		g.resize(2 * len(g.holds))
	} else if 8*kept < len(g.holds) && len(g.holds) > leastRoom {
		g.resize(4 * kept)
	}
}

const leastRoom = 8

//go:norace
func (g *Goroutine) resize(room int) {
	grown := make([]Hold, max(room, leastRoom))
	for i := range g.n {
		grown[i] = g.holds[i]
		g.holds[i].lock.p = nil
	}
	g.holds = grown
	publish()
}

// ReleaseNewest is Release for the usual case, small enough to inline. It
// reports whether that case applied. The record may be nil.
//
//go:norace
func (g *Goroutine) ReleaseNewest(l *Lock) bool { return g.pop(l.Ref(), l.epoch()) }

//go:norace
func (g *Goroutine) pop(l Ref, epoch uint32) bool {
	if g == nil || g.n == 0 {
		return false
	}
	h := &g.holds[g.n-1]
	if h.lock != l || h.epoch != epoch {
		return false
	}
	h.lock.p = nil
	g.n--
	return true
}

// Release records that the goroutine is about to release a lock. If it did not
// take the lock itself, that is a hand-off.
//
//go:norace
func (g *Goroutine) Release(l Ref) {
	if g = g.current(); g.pop(l, l.epoch()) {
		return
	}
	if i := g.find(l); i >= 0 {
		g.remove(i)
	} else {
		l.handOff()
	}
}

// remove ends a hold. It leaves a gap rather than move more than one other.
//
//go:norace
func (g *Goroutine) remove(i int) {
	if i == g.n-2 {
		g.holds[i] = g.holds[i+1]
		i++
	}
	g.holds[i].lock = released
	if i == g.oldest {
		g.oldest++
	}
	g.trim()
}

// trim drops the newest holds for as long as they are void.
//
//go:norace
func (g *Goroutine) trim() {
	for ; g.n > 0 && g.holds[g.n-1].void(g.holds[g.n-1].lock); g.n-- {
		g.holds[g.n-1].lock.p = nil
	}
	if g.oldest >= g.n {
		g.oldest = 0
	}
}

// find returns the place of a hold of the lock, or -1.
//
//go:norace
func (g *Goroutine) find(l Ref) int {
	// Locks released in the order they were taken would cost a search each.
	if g.oldest < g.n && g.holds[g.oldest].of(l) {
		return g.oldest
	}
	i := g.n - 1
	for i >= 0 && !g.holds[i].of(l) {
		i--
	}
	return i
}

// of reports whether this is a standing hold of the lock.
//
//go:norace
func (h *Hold) of(l Ref) bool {
	held := h.lock
	if held != l && (held.p == nil || l.known() == nil || l.known() != held.known()) {
		return false
	}
	return !h.void(held)
}

// Holding returns the side of the lock that the goroutine holds, if any.
//
//go:norace
func (g *Goroutine) Holding(l *Lock) (side Way, held bool) {
	i := g.find(l.Ref())
	if i < 0 {
		return 0, false
	}
	return g.holds[i].way.Side(), true
}

// The values of Depth. Following frames is most of what a hold costs.
const (
	NearDepth     = 3
	LearningDepth = 8
)

// Depth returns how many frames of a hold's stack are worth recording: enough
// to see through a wrapper, or more when the order graph may need them.
//
//go:norace
func Depth() int { return depth }
