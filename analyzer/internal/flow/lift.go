package flow

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// lifting is the progress of one function in the second pass.
type lifting struct {
	progress
	rounds  int
	readers []*Site // those that used its effects, and must follow when they grow
	at      *Site   // the site being lifted
}

// liftAll gives each function its effects. Callees go first; where recursion
// prevents that, the callers that saw too little are lifted again.
func (p *Package) liftAll(funcs []*Func) {
	var stack, finishedOrder []*Func
	visit := func(f *Func) {
		if f.lifted.progress == waiting {
			f.lifted.progress, stack = running, append(stack, f)
			if f.lifted.rounds++; f.lift() {
				f.outdate()
			}
			if stack = stack[:len(stack)-1]; f.lifted.rounds == 1 {
				finishedOrder = append(finishedOrder, f)
			}
		}
		if n := len(f.lifted.readers); len(stack) > 0 && (n == 0 || f.lifted.readers[n-1] != stack[len(stack)-1].lifted.at) {
			f.lifted.readers = append(f.lifted.readers, stack[len(stack)-1].lifted.at)
		}
	}
	p.each(funcs, visit)
	for again := true; again; {
		again = false
		for _, f := range finishedOrder {
			if f.lifted.progress == outdated && f.mayLiftAgain() {
				f.lifted.progress, again = waiting, true
				visit(f)
			}
		}
	}
}

func (f *Func) mayLiftAgain() bool {
	defer f.pkg.Program.Note(&f.Notes)()
	return !f.pkg.Program.Exceeds(bound.Rounds, f.lifted.rounds+1)
}

const outdated = finished + 1

// outdate marks the readers of f's earlier effects.
func (f *Func) outdate() {
	for _, reader := range f.lifted.readers {
		reader.lifted, reader.Func.lifted.progress = false, outdated
	}
	f.lifted.readers = nil
}

// lift finds f's effects from those of its sites, and reports whether they grew.
// After the first time it looks only at the sites whose callees have changed.
func (f *Func) lift() bool {
	defer f.pkg.Program.Note(&f.Notes)()
	effects := effectSet{prog: f.pkg.Program}
	var site *Site
	x := program.Expansion{Program: f.pkg.Program, Yield: func(e summary.Effect) {
		site.Nests = site.Nests || len(e.Held) > 0
		site.Communicates = site.Communicates || e.Op.Comm()
		if e.Op.Comm() && e.Trace.Len() == 1 && !e.Comm.Limit && f.lifted.rounds == 1 {
			site.comms = append(site.comms, e)
		}
		if e.Op == summary.Take && e.Mode == summary.Write && e.Trace.Len() == 1 {
			f.pkg.use(e.Target.Path, record.Use{Written: true})
		}
		if !f.concernsCallers(&e) {
			return
		}
		for i := range site.Contexts {
			if lifted, ok := site.liftEffect(&site.Contexts[i], e); ok {
				effects.add(lifted)
			}
		}
	}}
	before := f.Summary.Effects
	for _, e := range before {
		effects.add(e)
	}
	for _, site = range f.Sites {
		if site.lifted {
			continue
		}
		site.lifted, f.lifted.at = true, site
		site.Expand(&x, nil)
		for _, h := range site.Holds() {
			f.pkg.use(h.Path, record.Use{Written: h.Mode == summary.Write})
		}
	}
	f.Summary.Effects = effects.best()
	if f.lifted.progress == running {
		f.lifted.progress = finished
	}
	return len(f.Summary.Effects) > len(before) || weight(f.Summary.Effects) < weight(before)
}

// weight is smaller for effects that say more.
func weight(effects []summary.Effect) (n int) {
	for i := range effects {
		if n -= 2; effects[i].Nested {
			n++
		}
	}
	return n
}

// concernsCallers reports whether e can matter outside f.
func (f *Func) concernsCallers(e *summary.Effect) bool {
	switch path := e.Target.Path; {
	case e.Op.Comm():
		return path.Kind() != ident.Const && (!path.Settled() || e.Comm.Cases > 0 && !e.Async && !f.pkg.Program.Class(path).IsZero())
	case e.Async:
		return false
	case e.Op == summary.Panic:
		return len(e.Held) > 0 || e.Trace.Len() <= nearPanic
	case e.Op == summary.Invoke:
		return f.mayResolve(e)
	}
	return !e.Target.Path.Settled() || !f.pkg.Program.Class(e.Target.Path).IsZero()
}

// mayResolve reports whether a caller or a binding may yet tell what e calls.
func (f *Func) mayResolve(e *summary.Effect) bool {
	path := e.Target.Path
	slot, _ := path.Slot()
	switch {
	case e.Call.Dispatch == summary.Printf:
		return true
	case slot.IsZero():
		return path.Kind() == ident.Param
	case e.Call.Dispatch != summary.Direct:
		return false
	}
	return f.pkg.Program.Bindable(slot) || path.Kind() == ident.Param && path.Depth() == 1
}

// liftEffect returns e, which the site has in context c, as callers see it.
func (s *Site) liftEffect(c *Context, e summary.Effect) (summary.Effect, bool) {
	f := s.Func
	when, possible := f.Refine(c.Facts, e.When)
	if !possible || e.Op == summary.Take && s.Fresh(e.Target.Path) {
		return e, false
	}
	e.When, e.Assumes = when.Keep(guardsEffects), e.Assumes|c.Assumes|Flagged(&e)
	var own []summary.Hold
	if !e.Async && !e.Ordered {
		own = f.pkg.Program.Without(c.Held, e.Released)
		e.Released = f.stillReleased(c, e.Released)
	}
	if e.Op == summary.Panic {
		leaves := s.liftPanic(c, &e, own)
		return e, leaves
	}
	held := slices.Concat(own, e.Held)
	e.Held = nil
	for _, h := range held {
		if s.unjudged(h, &e) {
			e.Held = append(e.Held, h)
		} else if class := f.pkg.Program.Class(h.Path); !class.IsZero() && !h.Fresh && class != f.pkg.Program.Class(e.Target.Path) {
			e.Nested = true
		}
	}
	return f.pkg.Program.ExportEffect(e), !e.Ordered || len(e.Held) > 0
}

// Flagged returns what it takes for a callee's effect to happen, if that depends on
// a bool parameter for which a field is passed.
func Flagged(e *summary.Effect) assume.Set {
	if e.Op == summary.Take && slices.ContainsFunc(e.When, func(c summary.Cond) bool { return c.Y == ident.True && c.X.Last().Kind == ident.Down }) {
		return assume.LockFlag
	}
	return 0
}

// guardsEffects keeps the conditions that an argument is likely to decide.
func guardsEffects(c summary.Cond) bool { return c.OnParams() && (c.Y.Kind() == ident.Const || c.Less) }

// stillReleased returns the locks of f's callers that are let go in context c
// and then by a callee. One stands for its class: see [program.Program.Without].
func (f *Func) stillReleased(c *Context, byCallee []summary.Lock) []summary.Lock {
	w, released := f.pkg.Program, slices.Clone(c.Released)
	for _, l := range byCallee {
		alike := func(p ident.Path) bool { return p == l.Path || w.MayBeSame(p, l.Path) }
		if !slices.ContainsFunc(c.Held, func(h summary.Hold) bool { return alike(h.Path) }) &&
			!slices.ContainsFunc(released, func(r summary.Lock) bool { return alike(r.Path) }) {
			released = append(released, l)
		}
	}
	return released
}

// unjudged reports whether only a caller can tell what e means under h.
func (s *Site) unjudged(h summary.Hold, e *summary.Effect) bool {
	target := e.Target.Path
	switch {
	case e.Op == summary.Invoke:
		slot, _ := target.Slot()
		return slot.IsZero() || !h.Path.Settled() || !s.Func.pkg.Program.Bindable(slot)
	case h.Path.Same(target):
		return false
	case e.Op != summary.Take:
		return !h.Path.Settled() || !target.Settled()
	}
	return !h.Path.Settled() || !target.Settled() || !e.Ordered && s.Peers(h, target)
}
