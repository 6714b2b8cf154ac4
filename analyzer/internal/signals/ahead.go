package signals

import (
	"cmp"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A Position is how far one call of a function has got.
type Position struct {
	Func *alias.Func
	Op   *alias.Op // the one in progress; nil between ops
	Line int       // without an Op, where it is; zero if it could be anywhere
	// Parked says that Op is a wait, and Entered that it is a call whose callee has a position of its own.
	Parked, Entered bool
}

// A Path leads from a position to a signal.
type Path struct {
	Signal *Act
	Via    *alias.Op // in the position's function
	Calls  int       // between the two
}

// From returns the shortest path by which the frame can still give a signal, if there is one.
func (c *Case) From(at Position) (best Path, found bool) {
	c.solve()
	for i := range at.Func.Ops {
		op := &at.Func.Ops[i]
		consider := func(path Path, origins ...outline.Origin) {
			if (!found || path.Calls < best.Calls) && c.ahead(at, op, origins) {
				best, found = path, true
			}
		}
		if s := c.signalling()[op]; s != nil {
			consider(Path{s, op, 0}, s.operand.Origin)
		}
		for _, f := range op.Callees {
			if r := c.reach[f]; r != nil {
				consider(Path{r.signal, op, r.calls + 1}, r.origins(op, f)...)
			}
		}
	}
	return best, found
}

// FromCall returns the nearest signal that a call of f, yet to be made, can give.
func (c *Case) FromCall(f *alias.Func) (signal *Act, found bool) {
	if c.solve(); c.reach[f] == nil {
		return nil, false
	}
	return c.reach[f].signal, true
}

func (c *Case) signalling() map[*alias.Op]*Act {
	if c.byOp == nil {
		c.byOp = map[*alias.Op]*Act{}
		for _, s := range c.Signals {
			if s.Verb != Spawn {
				c.byOp[s.Op] = s
			}
		}
	}
	return c.byOp
}

// ahead reports whether the frame can still run op on an object that exists now.
func (c *Case) ahead(at Position, op *alias.Op, origins []outline.Origin) bool {
	switch {
	case at.Op == nil:
		return op.Line >= at.Line || op.Deferred || op.Looped()
	case op == at.Op && !at.Parked && !at.Entered:
		return true
	case at.Op.Deferred: // the function is returning
		return op.Deferred && (op != at.Op || op.Looped())
	case op.Deferred && op.Precedes(at.Op):
		return true
	}
	own := c.takesFirst(op)
	if own && c.takers[at.Op] && at.Parked {
		return false
	}
	for _, origin := range origins {
		made := cmp.Or(c.remade(op), c.newBy(at.Func, origin))
		if at.Op.After(func(o *alias.Op) bool { return o == made || own && c.takers[o] })[op.Index] {
			return true
		}
	}
	return false
}

// Skips returns the return statements by which the function of a signal can leave without
// giving it. A signal in a loop is missed after any of them.
func (c *Case) Skips(signal *Act) (returns []*alias.Op) {
	f, looped := signal.Func, signal.Looped()
	reached := f.FromEntry(func(op *alias.Op) bool { return !looped && c.signalling()[op] != nil })
	for i := range f.Ops {
		if f.Ops[i].Kind == outline.Return && reached[i] && signal.Verb != Spawn {
			returns = append(returns, &f.Ops[i])
		}
	}
	return returns
}

// Drops returns the receives that can take a request of the waiter's and leave it unanswered.
// A request is a send before the wait, after some receive of which the signal is given.
// That such a send carries the awaited object is the guess sent-request.
func (c *Case) Drops() (receives []*alias.Op) {
	answers := func(receive *Act) bool {
		return receive.Func.Has(func(op *alias.Op) bool {
			calls := slices.ContainsFunc(op.Callees, func(f *alias.Func) bool { _, found := c.FromCall(f); return found })
			return (c.signalling()[op] != nil || calls && (!op.Async || op.Looped())) && receive.Precedes(op)
		})
	}
	for i := range c.Func.Ops {
		send := c.index.Case(&c.Func.Ops[i])
		if send == nil || send.Verb != Send || send.Op == c.Op || !send.Precedes(c.Op) || !slices.ContainsFunc(send.Shown(), answers) {
			continue
		}
		for _, a := range send.Shown() {
			if a.Verb == Receive && !answers(a) {
				receives = append(receives, a.Op)
			}
		}
	}
	return receives
}

// Task returns the WaitGroup.Go that may have started f, and so signals when that returns; or nil.
func (c *Case) Task(f *alias.Func) *Act {
	for _, s := range c.Signals {
		for _, callee := range s.Callees {
			if s.Verb == Spawn && callee == f {
				return s
			}
		}
	}
	return nil
}
