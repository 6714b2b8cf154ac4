package signals

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// maxWrapping is how many calls may lie between a function and the taking or giving back that it wraps.
const maxWrapping = 3

// wrapping returns the ops that are one of the acts, or a call of a function that
// wraps one. A function that the given one rules out wraps nothing.
func wrapping(acts []*Act, ruledOut map[*alias.Func]bool) (ops map[*alias.Op]bool, funcs map[*alias.Func]bool) {
	ops, funcs = map[*alias.Op]bool{}, map[*alias.Func]bool{}
	var level []*alias.Op
	for _, a := range acts {
		level = append(level, a.Op)
	}
	for range maxWrapping + 1 {
		var next []*alias.Op
		for _, op := range level {
			if ops[op] = true; !funcs[op.Func] && !ruledOut[op.Func] {
				funcs[op.Func], next = true, append(next, op.Func.Callers...)
			}
		}
		level = next
	}
	return ops, funcs
}

// findTakers decides whether the case is a pool's. A channel is one if it has a
// buffer, and some function uses it as the waiter does and later undoes that.
func (c *Case) findTakers() {
	if c.givers != nil {
		return
	}
	x := c.index
	takes := map[Verb][]Verb{Join: {Add}, Acquire: {Acquire}, Borrow: {Acquire}}[c.Verb]
	channel := len(c.objects) > 0 && c.Comm != nil && !slices.ContainsFunc(c.objects, func(o int) bool { return x.Object(o).Kind != outline.Buffered })
	if channel = channel && (c.Verb == Send || c.Comm.Cases == 1 || !c.Looped()); channel { // a worker's select takes jobs
		takes = []Verb{c.Verb}
	} else if takes == nil {
		return
	}
	var giving map[*alias.Func]bool
	c.givers, giving = wrapping(slices.DeleteFunc(c.Shown(), func(a *Act) bool { return a.Verb == Close }), nil)
	c.takers, _ = wrapping(c.exact(x.on(c.Act, takes...)), giving)
	c.pool = c.Verb != Join && !channel
	for op := range c.givers {
		c.pool = c.pool || channel && (op.Deferred || op.Async || c.Comm.Elem == "struct") && c.takenBefore(op)
	}
	if channel && !c.pool {
		c.takers = nil
	}
}

func (c *Case) takenBefore(op *alias.Op) bool {
	for i := range op.Index {
		a := &op.Func.Ops[i]
		if c.takers[a] && (a.Comm == nil || a.Comm.Blocks || op.Async || op.Deferred) && a.Precedes(op) {
			return true
		}
	}
	return false
}

// takesFirst reports whether op gives back only what its function has taken. This is own-share.
func (c *Case) takesFirst(op *alias.Op) bool {
	return len(c.takers) > 0 && (c.pool || op.Async) && c.takenBefore(op)
}

// Holding returns the op at which a frame took a share of the pool that it may still have, or nil.
func (c *Case) Holding(at Position) *alias.Op {
	if !c.pool {
		return nil
	}
	if at.Op != nil && !at.Parked && slices.Contains([]Verb{Acquire, Borrow}, VerbOf(at.Op)) && slices.Contains(c.index.on(c.Act, Acquire, Borrow), c.index.acts[at.Op]) {
		return at.Op // it is inside, as when it runs a query
	}
	// A library's call that may give back, as Rows.Next does at the end, is not taken to.
	givesBack := func(op *alias.Op) bool {
		return c.givers[op] && !op.Deferred && (c.signalling()[op] != nil || len(op.Callees) == 1 && !op.Callees[0].Record.Std)
	}
	for i := range slices.Backward(at.Func.Ops) {
		a, here := &at.Func.Ops[i], at.Op
		if !c.takers[a] {
			continue
		}
		if here != nil && a.Site == here.Site { // the cases of a select are one step
			here = a
		}
		if here == nil && (at.Line == 0 || a.Line <= at.Line) || here != nil && a.After(givesBack)[here.Index] {
			return a
		}
	}
	return nil
}

// Takers returns the acts that take a share of the pool, and return with it.
func (c *Case) Takers() []*Act {
	if c.Verb == Borrow {
		return c.index.on(c.Act, Acquire)
	}
	return c.index.on(c.Act, c.Verb)
}
