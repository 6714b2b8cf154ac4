package hang

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/stacks"
	"github.com/lockgraph/lockgraph/runtime/graph"
)

// An actor is a goroutine, with its claims tied to instances.
type actor struct {
	*stacks.Inferred
	id    graph.GoroutineID
	count int
	holds []*claim
	wait  *claim
	party *party
	await *await // set if it was not clear at once that its wait can end
	stuck bool
	free  bool // it is known to be able to move, as far as locks go
	// surveyed is what its process has said of it, and suspect that it serves a test in question.
	surveyed graph.Surveyed
	suspect  bool
}

// A claim is an actor's hold of an instance, or its wait for one.
type claim struct {
	stacks.Claim
	actor  *actor
	of     *instance
	likely bool // it was matched by class
	// unproven marks a hold that counts only once it is matched with a waiter.
	unproven bool
	// tracked is the tracker's own record of a hold.
	tracked graph.Hold
}

// An instance is one lock. Two that turn out to be the same are merged.
type instance struct {
	stacks.Lock
	holds, waits []*claim
	busy         int  // how many of the holds belong to actors that are not free
	byClass      bool // some claims were matched by class
	merged       bool // into another, which has its claims now
	// abandoned says that it was left locked, and left by whom, if a trace shows that.
	abandoned bool
	left      string
	// only is, for a hold that may not have happened, the lock it would be of.
	only *instance
	// tracked is set if a tracker has seen all its holds.
	tracked *graph.Lock
}

// open reports whether goroutines wait for the instance and no holder is known.
func (in *instance) open() bool {
	return !in.merged && len(in.waits) > 0 && len(in.holds) == 0
}

// anonymous reports whether the instance could be any of its class.
func (in *instance) anonymous() bool {
	return in.Addr == 0 && in.Scope != stacks.Static
}

func exclusive(c *claim) bool { return c.Mode == graph.Exclusive }

// couldBe reports whether nothing that is known tells the two apart.
func (in *instance) couldBe(other *instance) bool {
	if other.only != nil {
		other = other.only
	}
	switch {
	case in == other:
		return true
	case in.Addr != 0 && other.Addr != 0:
		return in.Addr == other.Addr
	}
	return in.Resembles(other.Lock) && (in.Scope != stacks.Static || other.Scope != stacks.Static)
}

// blocks reports whether the claims on the instance would keep the waiters of an open one waiting.
func (in *instance) blocks(open *instance) bool {
	return slices.ContainsFunc(open.waits, exclusive) || exclusive(in.holds[0]) || slices.ContainsFunc(in.waits, exclusive)
}

// absorb merges other into the instance. The side that was known less well becomes likely.
func (in *instance) absorb(other *instance) {
	guessed := slices.Concat(other.holds, other.waits)
	if in.anonymous() && (!other.anonymous() || len(in.waits) == 0) {
		guessed = slices.Concat(in.holds, in.waits)
	}
	for _, c := range guessed {
		c.likely = true
	}
	in.byClass = in.byClass || len(other.holds)+len(in.holds) > 0
	in.take(other)
}

// take moves the claims of other, which is known to be the same lock, to the instance.
func (in *instance) take(other *instance) {
	for _, c := range slices.Concat(other.holds, other.waits) {
		c.of = in
	}
	in.holds, in.waits = append(in.holds, other.holds...), append(in.waits, other.waits...)
	in.busy += other.busy
	in.learn(other.Lock)
	in.only, other.merged = nil, true
}

// learn adds to what is known of the instance.
func (in *instance) learn(l stacks.Lock) {
	if in.Addr == 0 {
		in.Addr = l.Addr
	}
	if len(l.Place) > len(in.Place) || in.Name == "" {
		in.Name, in.Place = l.Name, l.Place
	}
	if in.Kind == "" || l.Kind == graph.RWMutex {
		in.Kind = l.Kind
	}
	in.Scope = max(in.Scope, l.Scope)
}

func (in *instance) heldBy(a *actor) bool {
	return slices.ContainsFunc(a.holds, func(h *claim) bool { return h.of == in })
}
