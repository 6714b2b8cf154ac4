package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// wrapping is the longest chain to a release that shows a function means to release.
const wrapping = 4

// passesOnFailure reports whether the exit returns the error of the call that
// takes h. Whatever its summary could tell, such a call holds nothing when it fails.
func (f *Func) passesOnFailure(e exit, h summary.Hold) bool {
	for i := range e.ret.Results {
		v := values.Returned(e.ret, i)
		if part, ok := v.(*ssa.Extract); ok {
			v = part.Tuple
		}
		if call, ok := v.(*ssa.Call); ok && values.IsError(e.ret.Results[i].Type()) && f.Site(call) == h.Trace.Site {
			return true
		}
	}
	return false
}

// callsSibling reports whether f is a closure that, on its way from h to the
// exit, calls a func that it has captured. That may be the one that releases h.
func (f *Func) callsSibling(e exit, h summary.Hold) bool {
	return slices.ContainsFunc(f.Sites, func(s *Site) bool {
		if len(s.Effects) == 0 || s.Effects[0].Op != summary.Invoke || s.Effects[0].Call.Method != "" {
			return false
		}
		callee := s.Effects[0].Target.Path
		return callee.Kind() == ident.Param && callee.Depth() == 0 && callee.Root().Index < len(f.SSA.FreeVars) &&
			slices.ContainsFunc(s.Contexts, func(c Context) bool { return has(c.Held, h, sameHold) || has(c.MayHeld, h, sameHold) }) && precedes(s.Instr, e.ret)
	})
}

func (f *Func) leaks() (leaks []leak) {
	for _, e := range f.exits {
		for i, h := range e.held {
			sibling := slices.IndexFunc(f.pairs, func(p pair) bool {
				return (p.hold.Trace.Site == h.Trace.Site || p.hold.Lock == h.Lock) && p.release.Trace.Len() <= wrapping
			})
			if h.Assumes = e.Holds[i].Assumes; sibling < 0 && !e.Holds[i].ByFunc && f.forgotten(e, h) {
				leaks = union(leaks, []leak{{record.Forgotten, h, summary.At(f.SiteAt(e.ret.Pos())), nil}}, func(a, b leak) bool { return a.hold.Lock == b.hold.Lock })
			}
			if sibling < 0 || e.Holds[i].ByFunc || f.pkg.Program.Assuming(assume.HandedOn, f.meant(e, h)) || f.passesOnFailure(e, h) || f.callsSibling(e, h) {
				continue
			}
			l := leak{record.Returned, h, summary.At(f.SiteAt(e.ret.Pos())), f.pairs[sibling].release.Trace}
			if h.Many {
				l.kind, l.leaves = record.Continued, nil
			}
			leaks = union(leaks, []leak{l}, func(a, b leak) bool {
				same := a.hold.Trace.Site == b.hold.Trace.Site || a.hold.Lock == b.hold.Lock && a.leaves.Compare(b.leaves) == 0
				return same && !b.hold.Assumes.Weaker(a.hold.Assumes)
			})
		}
	}
	return leaks
}

// forgotten reports whether nobody can release a lock that f never does: it is
// private to the package, where every other function releases only what it took.
func (f *Func) forgotten(e exit, h summary.Hold) bool {
	class := f.pkg.Program.Class(h.Path)
	use, known := f.pkg.Program.Use(class)
	if !known || use.Reachable || use.HandedOff || class.Pkg != f.pkg.Record.Path || h.Path.Kind() == ident.Local || !h.Mode.Mutex() ||
		h.Trace.Len() > 1 || h.Many || f.SSA.Parent() != nil || f.pkg.consumed[h.Trace.Site] || f.returnsOwner(e.ret, h) || !f.guards(h) {
		return false
	}
	released := false
	for _, g := range f.pkg.Funcs {
		for _, o := range g.Summary.Outcomes {
			if slices.ContainsFunc(o.Releases, func(r summary.Release) bool {
				return f.pkg.Program.Class(r.Path) == class || f.pkg.Program.Class(r.Path).IsZero()
			}) {
				return false
			}
		}
		released = released || slices.ContainsFunc(g.pairs, func(p pair) bool { return f.pkg.Program.Class(p.hold.Path) == class })
	}
	return released // one that is never released at all is meant to stop its takers
}

// guards reports whether f reads or writes a field or variable beside the lock. If
// not, it takes the lock to keep others out for good.
func (f *Func) guards(h summary.Hold) bool {
	return slices.ContainsFunc(f.graph.order, func(b *ssa.BasicBlock) bool {
		return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
			var at ident.Path
			if store, ok := instr.(*ssa.Store); ok {
				at = f.Address(store.Addr)
			} else if load, ok := instr.(*ssa.UnOp); ok {
				at = f.Address(load.X)
			}
			return !at.IsZero() && !h.Path.HasPrefix(at) && (at.HasPrefix(h.Path.Object()) || at.Kind() == ident.Global)
		})
	})
}

// meant reports whether the exit hands the lock on, to someone who releases it.
func (f *Func) meant(e exit, h summary.Hold) bool {
	if h.Fresh && h.Path.Root().Name == "" || h.Path.Object().Depth() == 0 && h.Path.Root().Name != "" && h.Path.Kind() == ident.Local {
		return true // a new object may be made locked, and a local lock goes with its function
	}
	if h.Many {
		return len(f.drained) > 0 || f.pkg.consumed[h.Trace.Site] || f.releasedElsewhere(h)
	}
	keeps := func(other exit) bool { return has(other.held, h, sameHold) }
	if e.failed && slices.ContainsFunc(f.exits, func(other exit) bool { return !keeps(other) && (other.failed || !f.pkg.consumed[h.Trace.Site]) }) {
		return false
	}
	if f.pkg.consumed[h.Trace.Site] {
		return true
	}
	told := slices.ContainsFunc(f.Summary.Outcomes, func(o summary.Outcome) bool {
		return slices.ContainsFunc(o.Holds, func(out summary.Hold) bool { return out.Trace.Site == h.Trace.Site })
	})
	return f.releasedElsewhere(h) || told && f.forOthers(h)
}

// releasedElsewhere reports whether a function that f does not call releases
// locks of h's class for a caller who cannot be seen.
func (f *Func) releasedElsewhere(h summary.Hold) bool {
	return slices.ContainsFunc(f.pkg.Funcs, func(g *Func) bool {
		return slices.ContainsFunc(g.Summary.Outcomes, func(o summary.Outcome) bool {
			return slices.ContainsFunc(o.Releases, func(r summary.Release) bool {
				return f.pkg.Program.MayBeSame(h.Path, r.Path) && g != f && g.unseenCaller() && !g.servesParent(r) &&
					!slices.ContainsFunc(f.pairs, func(p pair) bool { return p.release.Trace.Last == r.Trace.Last })
			})
		})
	})
}

// servesParent reports whether f is a literal that releases what the function
// around it has taken.
func (f *Func) servesParent(r summary.Release) bool {
	if f.SSA.Parent() == nil {
		return false
	}
	parent := f.pkg.byID[values.IDOf(f.SSA.Parent())]
	return parent != nil && slices.ContainsFunc(parent.Sites, func(s *Site) bool { return s.takesLike(r.Path.Forget()) })
}

func (f *Func) unseenCaller() bool { return f.Root() || slices.ContainsFunc(f.Callers, (*Site).Async) }

// forOthers reports whether callers that cannot be seen could release h, and
// have reason to: f gives them the locked object, or says whether it has it.
func (f *Func) forOthers(h summary.Hold) bool {
	use, known := f.pkg.Program.Use(f.pkg.Program.Class(h.Path))
	if !f.Root() || known && !use.Reachable {
		return false
	}
	return !known || slices.ContainsFunc(f.exits, func(e exit) bool {
		return slices.ContainsFunc(e.held, func(held summary.Hold) bool { return sameHold(held, h) && f.returnsOwner(e.ret, h) })
	})
}

func (f *Func) returnsOwner(ret *ssa.Return, h summary.Hold) bool {
	for i := range ret.Results {
		if at := f.PathOf(values.Returned(ret, i)); h.Path.HasPrefix(at) || at == ident.True && len(ret.Results) == 1 {
			return true
		}
	}
	return false
}

// dropped finds the calls whose release func is not used.
func (f *Func) dropped() (leaks []leak) {
	for _, site := range f.Sites {
		holds := filter(site.Holds(), func(h summary.Hold) bool { return h.ByFunc && !f.paired[h.Trace.Site] })
		if len(holds) > 0 && len(site.Contexts) > 0 && !usesFunc(site.Instr) {
			leaks = append(leaks, leak{kind: record.Dropped, hold: holds[0]})
		}
	}
	return leaks
}

func usesFunc(instr ssa.Instruction) bool {
	call, ok := instr.(*ssa.Call)
	return ok && slices.ContainsFunc(values.Results(call), func(v ssa.Value) bool {
		if v == nil {
			return false
		}
		_, isFunc := v.Type().Underlying().(*types.Signature)
		return isFunc && len(*v.Referrers()) > 0
	})
}
