package signals

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
)

// This file is the rule other-instance.

// WouldWake reports whether a goroutine that is parked in the other case would be awake by now, if it
// worked for the same instance as one that is parked in c. That has closed or cancelled what the other
// waits for; or the two would have met on their channel.
func (c *Case) WouldWake(other *Case) bool {
	if c.Comm != nil && other.Comm != nil && c.Verb != other.Verb && other.operand.Origin > 0 && len(c.objects) == 1 && slices.Equal(c.objects, other.objects) {
		return true
	}
	return other.Verb == Receive && len(other.objects) > 0 && slices.ContainsFunc(c.shutdowns(), func(a *Act) bool {
		return slices.ContainsFunc(a.objects, func(object int) bool { return slices.Contains(other.objects, object) })
	})
}

// shutdowns returns what the waiting function has closed or cancelled of the object that it waits on, also under a sync.Once.
func (c *Case) shutdowns() []*Act {
	if c.shut != nil || c.operand.Origin == 0 {
		return c.shut
	}
	c.shut = []*Act{}
	ends := func(op *alias.Op) bool {
		a := c.index.acts[op]
		return a != nil && (a.Verb == Close || a.Verb == Cancel) && !op.Async
	}
	for i := range c.Index {
		switch op := &c.Func.Ops[i]; {
		case op.Deferred || op.Async || !op.Precedes(c.Op):
		case ends(op) && c.index.acts[op].operand.Origin == c.operand.Origin:
			c.shut = append(c.shut, c.index.acts[op])
		case known.Opaque(op.Callee.Type.Pkg) && len(op.Callees) == 1 && op.Args[0].Origin == c.operand.Origin:
			for j := range op.Callees[0].Ops {
				if inner := &op.Callees[0].Ops[j]; ends(inner) {
					c.shut = append(c.shut, c.index.acts[inner])
				}
			}
		}
	}
	return c.shut
}

// OwnedBy reports whether each value of the type has an awaited object of its own: as a field, or
// because a method makes that, or the function that makes the value does, once for each.
func (c *Case) OwnedBy(t ident.TypeID) bool {
	return len(c.objects) > 0 && !slices.ContainsFunc(c.objects, func(number int) bool {
		if number == sqlPool {
			return true
		}
		o := c.index.Object(number)
		if o.ID.Type == t || o.Op == 0 {
			return o.ID.Type != t
		}
		f := c.index.Func(o.ID)
		i := slices.IndexFunc(f.Ops, func(op alias.Op) bool { return op.Kind == outline.Make && op.Callee.Type == t })
		return i < 0 || f.Ops[i].Looped() != f.Ops[o.Op-1].Looped() || slices.ContainsFunc(f.Ops[i+1:], func(op alias.Op) bool { return op.Kind == outline.Make && op.Callee.Type == t })
	})
}
