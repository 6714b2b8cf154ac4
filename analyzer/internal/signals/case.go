package signals

import (
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// A Case is one way in which a wait can end: a select has several.
type Case struct {
	*Act
	// Signals are the acts that end it.
	Signals []*Act
	// Open says that it can end without them.
	Open Opening
	// Spent is the call that stopped the timer on which it waits.
	Spent *Act

	index  *Index
	takers map[*alias.Op]bool // the ops that take a share first, as own-share has it
	givers map[*alias.Op]bool // and those that give one back
	pool   bool
	shut   []*Act             // see shutdowns
	byOp   map[*alias.Op]*Act // the signals
	reach  map[*alias.Func]*reach
	makers map[*alias.Func]int // by how many calls each is from making one of the objects
}

// An Opening is why a wait can end although no goroutine signals it.
type Opening uint8

// The openings.
const (
	Shut       Opening = iota
	Incomplete         // the object comes from code out of sight, or is known there, as os/signal's are
	Timed              // a timer ends it, or can call a function that does
)

// Case returns the wait of an op, or nil if that does not wait.
func (x *Index) Case(op *alias.Op) *Case {
	a := x.acts[op]
	if a == nil || answers[a.Verb] == nil {
		return nil
	}
	if x.cases[a] == nil {
		x.cases[a] = x.newCase(a)
	}
	return x.cases[a]
}

// GivesUp reports whether the case is a wait for the end of a context.
func (c *Case) GivesUp() bool {
	return c.Verb == Receive && strings.HasSuffix(c.Comm.Name, ".Done()")
}

func (x *Index) newCase(a *Act) *Case {
	c := &Case{Act: a, index: x, Signals: x.on(a, answers[a.Verb]...)}
	if a.vague {
		c.Open = Incomplete
	}
	for _, object := range a.objects {
		if object != sqlPool && x.Object(object).Kind == outline.Timer {
			c.Open = Timed
		} else if x.Escapes(object) {
			c.Open = max(c.Open, Incomplete)
		}
	}
	if a.Verb == Receive && a.Comm.Cases == 1 && a.Index > 0 {
		if stop := x.acts[&a.Func.Ops[a.Index-1]]; stop != nil && stop.Verb == Stop && stop.operand.Node == a.operand.Node && stop.Precedes(a.Op) {
			c.Spent, c.Open, c.Signals = stop, Shut, x.on(a, Reset)
		}
	}
	return c
}

// Nils returns the function and line of each assignment of nil to the channel.
func (c *Case) Nils() (places []outline.Object) {
	for _, number := range c.nils {
		places = append(places, c.index.Object(number))
	}
	return places
}

// Local reports whether the waiting function has made the object itself.
func (c *Case) Local() bool {
	return len(c.objects) == 1 && c.objects[0] != sqlPool && c.index.Object(c.objects[0]).ID == c.Func.ID
}

// Endless reports whether the channel is meant to be nil: it is the constant, or a context's.
func (c *Case) Endless() bool {
	return c.operand.Node == 0 || slices.ContainsFunc(c.objects, func(o int) bool { return c.index.Object(o).Kind == outline.Endless })
}

// Shown returns the signals that are known to be about its objects.
func (c *Case) Shown() []*Act { return c.exact(c.Signals) }

func (c *Case) exact(acts []*Act) []*Act {
	return slices.DeleteFunc(slices.Clone(acts), func(a *Act) bool {
		return !slices.ContainsFunc(a.objects, func(o int) bool { return slices.Contains(c.objects, o) })
	})
}

// Maker is [Case.Made] for an object that has come as a parameter.
func (c *Case) Maker() *alias.Op {
	if n := int(c.operand.Node); n <= c.Func.Captured || n > len(c.Func.Params) {
		return nil
	}
	return c.Made()
}

// Made returns the op that makes the awaited object, if that can be only one.
func (c *Case) Made() *alias.Op { return c.index.Made(c.Act) }

// Closed reports whether the signals are all that can end the wait, and only goroutines can give them.
func (c *Case) Closed() bool {
	if c.Open == Shut {
		c.solve()
	}
	return c.Open == Shut
}

// Pool reports whether the wait is for a share of something, which its holders give back.
func (c *Case) Pool() bool {
	c.findTakers()
	return c.pool
}

// A reach is how a call of one function can give a signal.
type reach struct {
	// through has a bit for each parameter through which it does, and the last for any other way.
	through uint32
	signal  *Act // the nearest
	calls   int  // between the function and that
}

const otherWay = 1 << 31

// solve finds the functions that can signal, from the signals outward.
func (c *Case) solve() {
	if c.reach != nil {
		return
	}
	c.findMakers()
	c.findTakers()
	c.reach = map[*alias.Func]*reach{}
	var queue []*alias.Func
	visit := func(op *alias.Op, origins []outline.Origin, signal *Act, calls int) {
		if through := c.through(op, origins); through != 0 {
			if c.reach[op.Func] == nil {
				c.reach[op.Func] = &reach{signal: signal, calls: calls}
			}
			if r := c.reach[op.Func]; through&^r.through != 0 {
				r.through, queue = r.through|through, append(queue, op.Func)
			}
		}
	}
	for _, s := range c.Signals {
		if s.Verb != Spawn {
			visit(s.Op, []outline.Origin{s.operand.Origin}, s, 0)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		f, r := queue[0], c.reach[queue[0]]
		for _, call := range f.Callers {
			visit(call, r.origins(call, f), r.signal, r.calls+1)
		}
	}
	signals := func(f *alias.Func) bool { _, found := c.FromCall(f); return found }
	if slices.ContainsFunc(c.index.Later, func(op *alias.Op) bool { return slices.ContainsFunc(op.Callees, signals) }) {
		c.Open = Timed
	}
}

// origins translates the ways in which f signals into the terms of a call.
func (r *reach) origins(call *alias.Op, f *alias.Func) (origins []outline.Origin) {
	unseen := len(f.Params) - len(call.Args)
	if r.through&otherWay != 0 || call.Callee.Name != "" && call.Callee.Name != f.ID.Name { // a library calls it
		return []outline.Origin{0}
	}
	for i := range min(len(f.Params), 31) {
		if r.through&(1<<i) != 0 && i < unseen {
			return []outline.Origin{0}
		} else if r.through&(1<<i) != 0 {
			origins = append(origins, call.Args[i-unseen].Origin)
		}
	}
	return origins
}

func (c *Case) through(op *alias.Op, origins []outline.Origin) (through uint32) {
	if c.takesFirst(op) || c.remade(op) != nil {
		return 0
	}
	for _, origin := range origins {
		if 0 < origin && origin <= 31 {
			through |= 1 << (origin - 1)
		} else if c.newBy(op.Func, origin) == nil {
			through |= otherWay
		}
	}
	return through
}

// maxMaking is how many calls may lie between a constructor and its make.
const maxMaking = 4

func (c *Case) findMakers() {
	c.makers = map[*alias.Func]int{}
	var queue []*alias.Func
	for _, number := range c.objects {
		if number == sqlPool {
			continue
		}
		if o := c.index.Object(number); o.Op > 0 {
			queue = append(queue, c.index.Func(o.ID))
		} else if o.ID.Type.Name != "" {
			queue = append(queue, c.index.makers[o.ID.Type]...)
		}
	}
	for _, f := range queue {
		c.makers[f] = 1
	}
	for ; len(queue) > 0 && c.makers[queue[0]] < maxMaking; queue = queue[1:] {
		for _, call := range queue[0].Callers {
			if c.makers[call.Func] == 0 && len(call.Callees) == 1 {
				c.makers[call.Func], queue = c.makers[queue[0]]+1, append(queue, call.Func)
			}
		}
	}
}

// newBy returns the op of f that makes a new object of the awaited kind for that origin, or nil. This is new-object.
func (c *Case) newBy(f *alias.Func, origin outline.Origin) *alias.Op {
	if origin >= 0 {
		return nil
	}
	op := &f.Ops[-origin-1]
	isMaker := func(f *alias.Func) bool { return c.makers[f] > 0 }
	if len(op.Callees) == 0 && isMaker(f) && c.makers[f] <= 2 && yieldsNew(op, 0) || slices.ContainsFunc(op.Callees, isMaker) && yieldsNew(op, maxMaking) {
		return op
	}
	return nil
}

// remade returns the make of an awaited object that comes before every run of a go statement, or nil.
func (c *Case) remade(op *alias.Op) *alias.Op {
	if !op.Async || c.makers[op.Func] != 1 || len(c.objects) != 1 {
		return nil
	}
	if o := c.index.Object(c.objects[0]); o.Op > 0 {
		if made := &op.Func.Ops[o.Op-1]; !op.Func.FromEntry(func(op *alias.Op) bool { return op == made })[op.Index] {
			return made
		}
	}
	return nil
}

func yieldsNew(op *alias.Op, depth int) bool {
	if op.Kind == outline.Make || op.Role().Makes() {
		return true
	}
	return depth > 0 && len(op.Callees) > 0 && !slices.ContainsFunc(op.Callees, func(f *alias.Func) bool {
		return slices.ContainsFunc(f.Returns, func(o outline.Origin) bool { return o >= 0 || !yieldsNew(&f.Ops[-o-1], depth-1) })
	})
}
