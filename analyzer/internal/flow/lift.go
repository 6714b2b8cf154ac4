package flow

import (
	"fmt"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// maxRounds bounds how often the effects of a recursive function are lifted.
const maxRounds = 4

// lifting is the progress of one function in the second pass.
type lifting struct {
	progress
	rounds  int
	readers []*Func // those that used its effects, and must follow when they grow
}

// liftAll gives each function its effects. Callees go first; where recursion
// prevents that, the callers that saw too little are lifted again.
func (p *Package) liftAll() {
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
		if n := len(f.lifted.readers); len(stack) > 0 && (n == 0 || f.lifted.readers[n-1] != stack[len(stack)-1]) {
			f.lifted.readers = append(f.lifted.readers, stack[len(stack)-1])
		}
	}
	p.each(visit)
	for range maxRounds - 1 {
		for _, f := range finishedOrder {
			if f.lifted.progress == outdated {
				f.lifted.progress = waiting
				visit(f)
			}
		}
	}
}

const outdated = finished + 1

// outdate marks the readers of f's earlier effects.
func (f *Func) outdate() {
	for _, reader := range f.lifted.readers {
		reader.lifted.progress = outdated
	}
	f.lifted.readers = nil
}

// lift finds f's effects from those of its sites, and reports whether they grew.
func (f *Func) lift() bool {
	var effects effectSet
	var site *Site
	x := summary.Expansion{World: f.pkg.World, Yield: func(e summary.Effect) {
		site.Nests = site.Nests || len(e.Held) > 0
		site.Communicates = site.Communicates || e.Op.Comm()
		if e.Op == summary.Take && e.Mode == summary.Write && e.Trace.Len() == 1 {
			f.pkg.use(e.Target.Path, summary.Use{Written: true})
		}
		for i := 0; f.concernsCallers(&e) && i < len(site.Contexts); i++ {
			if lifted, ok := site.liftEffect(&site.Contexts[i], e); ok {
				effects.add(lifted)
			}
		}
	}}
	doubted := map[ident.Class]bool{}
	x.Doubted = func(e *summary.Effect) {
		if e.Op == summary.Take {
			doubted[f.pkg.World.Class(e.Target.Path)] = true
		}
	}
	f.panicked = nil
	for _, site = range f.Sites {
		site.Expand(&x, nil)
		for _, h := range site.Holds() {
			f.pkg.use(h.Path, summary.Use{Written: h.Mode == summary.Write})
		}
	}
	before := f.Summary.Effects
	f.Summary.Effects = effects.best(f.pkg.World)
	f.noteLosses(x.Cut || effects.cut, doubted)
	if f.lifted.progress == running {
		f.lifted.progress = finished
	}
	return len(f.Summary.Effects) > len(before) || weight(f.Summary.Effects) < weight(before)
}

// noteLosses says why f's effects leave out some of the locks that it can take.
func (f *Func) noteLosses(cut bool, doubted map[ident.Class]bool) {
	for i := range f.Summary.Effects {
		delete(doubted, f.pkg.World.Class(f.Summary.Effects[i].Target.Path))
	}
	switch {
	case cut:
		f.GaveUp = "too many locks and callbacks below it"
	case len(doubted) > 0 && f.GaveUp == "":
		f.GaveUp = fmt.Sprintf("some of its locks lie behind more than %d conditional calls", summary.MaxDoubt)
	}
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

// How many calls up an effect is still worth telling.
const (
	maxPanicCalls = 3
	maxCommCalls  = 5
	maxOpenCalls  = 4 // of a call through a field that nothing is known to be put in
	maxSlotCalls  = 8 // of a call through any other field
)

// How long a path is still worth telling from others of its class.
const (
	maxExactDepth = 5
	maxVagueDepth = 4
)

// concernsCallers reports whether e can matter outside f.
func (f *Func) concernsCallers(e *summary.Effect) bool {
	switch path := e.Target.Path; {
	case e.Op.Comm():
		open := !path.Settled() || slices.ContainsFunc(e.Comm.Needs, func(n summary.Need) bool { return n.Op == summary.Invoke })
		return e.Trace.Len() <= maxCommCalls && path.Kind() != ident.Const && (open || e.Comm.Cases > 0 && !e.Async)
	case e.Async:
		return false
	case e.Op == summary.Panic:
		return e.Trace.Len() <= maxPanicCalls || len(e.Held) > 0 && e.Trace.Len() <= 2*maxPanicCalls
	case e.Op == summary.Invoke:
		return f.mayResolve(e)
	}
	return !e.Target.Path.Settled() || !f.pkg.World.Class(e.Target.Path).IsZero()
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
	return f.pkg.World.Bindable(slot) && e.Trace.Len() <= maxSlotCalls || path.Kind() == ident.Param && path.Depth() == 1 && e.Trace.Len() <= maxOpenCalls
}

// liftEffect returns e, which the site has in context c, as callers see it.
func (s *Site) liftEffect(c *Context, e summary.Effect) (summary.Effect, bool) {
	f := s.Func
	when, possible := f.Refine(c.Facts, e.When)
	if !possible || e.Op == summary.Take && s.Fresh(e.Target.Path) {
		return e, false
	}
	e.When = when.Keep(guardsEffects)
	var own []summary.Hold
	if !e.Async && !e.Ordered {
		own = f.pkg.World.Without(c.Held, e.Released)
		e.Released = f.stillReleased(c, e.Released)
	}
	if e.Op == summary.Panic {
		return e, s.liftPanic(c, &e, own)
	}
	e.Kept = e.Op == summary.Take && slices.ContainsFunc(s.Holds(), func(h summary.Hold) bool { return h.Lock == e.Lock() })
	held := slices.Concat(own, e.Held)
	e.Held = nil
	for _, h := range held {
		if s.unjudged(h, &e) {
			e.Held = append(e.Held, h)
		} else if class := f.pkg.World.Class(h.Path); !class.IsZero() && !h.Fresh && class != f.pkg.World.Class(e.Target.Path) {
			e.Nested = true
		}
	}
	export(&e)
	return e, !e.Ordered || len(e.Held) > 0
}

// guardsEffects keeps the conditions that an argument is likely to decide.
func guardsEffects(c summary.Cond) bool { return c.OnParams() && (c.Y.Kind() == ident.Const || c.Less) }

// stillReleased returns the locks of f's callers that are let go in context c
// and then by a callee. One stands for its class: see [summary.World.Without].
func (f *Func) stillReleased(c *Context, byCallee []summary.Lock) []summary.Lock {
	w, released := f.pkg.World, slices.Clone(c.Released)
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
		return slot.IsZero() || !h.Path.Settled() || !s.Func.pkg.World.Bindable(slot)
	case h.Path.Same(target):
		return false
	case e.Op != summary.Take:
		return !h.Path.Settled() || !target.Settled()
	}
	return !h.Path.Settled() || !target.Settled() || !e.Ordered && s.Peers(h, target)
}

// liftPanic keeps with a panic the holds that no deferred call releases, and
// reports whether it leaves the function.
func (s *Site) liftPanic(c *Context, e *summary.Effect, own []summary.Hold) bool {
	f := s.Func
	held := slices.Concat(filter(own, func(h summary.Hold) bool { return f.paired[h.Trace.Site] && !h.Fresh }), e.Held)
	held = filter(held, func(h summary.Hold) bool { return h.Mode != summary.Once && h.Mode != summary.Permit }) // Do gives them back
	for _, site := range c.defers {
		for _, r := range slices.Concat(site.releases(), site.handsOff) {
			held = f.pkg.World.Without(held, []summary.Lock{r.Lock})
		}
	}
	if slices.ContainsFunc(c.defers, func(site *Site) bool { return site.recovers }) {
		for _, h := range held {
			f.panicked = union(f.panicked, []Leak{{Kind: Recovered, Hold: h, Leaves: e.Trace}}, func(a, b Leak) bool {
				return a.Hold.Trace.Last() == b.Hold.Trace.Last()
			})
		}
		return false
	}
	e.Held, e.Released = held, nil
	export(e)
	return true
}

// export takes the function's locals out of e.
func export(e *summary.Effect) {
	if e.Op == summary.Invoke {
		e.Target, e.Call = e.Target.Export(), e.Call.Map(exportArg)
	} else {
		e.Target = summary.Value{Path: summary.Export(e.Target.Path)}
	}
	e.Target.Path = shortened(e.Target.Path)
	for i := range e.Held {
		e.Held[i].Path, e.Held[i].Own = summary.Export(e.Held[i].Path), false
	}
	for i := range e.Released {
		e.Released[i].Path = shortened(summary.Export(e.Released[i].Path))
	}
	e.Released = union(nil, e.Released, func(a, b summary.Lock) bool { return a == b })
	if e.Comm != nil && len(e.Comm.Needs) > 0 {
		comm := *e.Comm
		comm.Needs = slices.Clone(comm.Needs)
		for i := range comm.Needs {
			export(&comm.Needs[i].Effect)
		}
		e.Comm = &comm
	}
}

func shortened(p ident.Path) ident.Path {
	if p.Depth() > maxExactDepth || p.Depth() > maxVagueDepth && !p.Exact() {
		return p.Forget()
	}
	return p
}

func exportArg(v summary.Value) summary.Value {
	if v.Shape == nil {
		return summary.Value{Path: summary.Export(v.Path)}
	}
	return v.Export()
}

// Exported returns e as it stands outside its function: without its locals.
func Exported(e summary.Effect) summary.Effect {
	e.Held, e.Released = slices.Clone(e.Held), slices.Clone(e.Released)
	export(&e)
	return e
}
