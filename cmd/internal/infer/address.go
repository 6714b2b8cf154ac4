package infer

import (
	"go/types"
	"slices"

	"github.com/lockgraph/lockgraph/cmd/internal/dump"
)

// addresses holds where the objects of one goroutine lie, by [term.base].
// Zero means that the dump contradicts itself, so the term was not one object after all.
type addresses map[*term]uint64

func (as addresses) learn(t *term, address uint64) {
	if t == nil || address == 0 {
		return
	}
	base, offset := t.base()
	if known, ok := as[base]; ok && known != address-offset {
		as[base] = 0
	} else {
		as[base] = address - offset
	}
}

// resolve gives a claim the address of its term.
func (as addresses) resolve(c claim) Claim {
	if c.term == nil {
		return c.Claim
	}
	base, offset := c.term.base()
	if address, ok := as[base]; address != 0 {
		c.Lock.Addr = address + offset
	} else if ok {
		c.Lock.Expr, c.Lock.Scope = 0, Local
	}
	return c.Claim
}

// leadsToLock reports whether the address of t would give that of one of the shape's locks.
func (s *Shape) leadsToLock(t *term) bool {
	want, _ := t.base()
	within := func(c claim) bool {
		if c.term == nil {
			return false
		}
		base, _ := c.term.base()
		return base == want
	}
	return slices.ContainsFunc(s.holds, within) || s.target != nil && within(*s.target)
}

// readArguments learns the addresses that a frame's arguments show.
func (as addresses) readArguments(a *activation, text dump.Args) {
	if a.generic && a.closure {
		return // the compiler leaves out one argument, taking it for the type dictionary
	}
	params := a.fn.params()
	for i, arg := range text.List() {
		if i >= len(a.params) {
			return
		}
		_, pointer := params[i].Type().Underlying().(*types.Pointer)
		switch {
		case a.generic && i == 0 && a.fn.sig.Recv() != nil: // the dictionary is printed in the receiver's place
		case pointer && !arg.Aggregate:
			as.learn(a.params[i], arg.Words[0])
		case types.IsInterface(params[i].Type()) && len(arg.Words) == 2 && !sizeVaries(params[i].Type()):
			as.learn(a.params[i], arg.Words[1])
		}
	}
}
