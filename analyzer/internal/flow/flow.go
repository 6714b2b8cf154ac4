// Package flow follows the locks through each function of a package.
//
// It works in two passes. The first finds which locks are held at each site
// and how each function returns; it needs only the outcomes of callees. Like
// ESP (Das, Lerner and Seigle, 2002) it keeps paths apart only where they
// differ in their locks, and remembers for each the branches that led there.
// The second pass lifts the effects of callees into their callers, to a fixed
// point.
package flow

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// A Package is the functions of one package, solved.
type Package struct {
	*values.Package
	Funcs []*Func

	byID     map[summary.FuncID]*Func
	consumed map[*summary.Site]bool // steps of a hold that a caller went on to release
}

// A Func is one function.
type Func struct {
	*values.Func
	Summary summary.Summary
	Sites   []*Site // in reverse postorder
	Callers []*Site // the sites that are known to call it
	Escapes bool    // it is also used as a value
	GaveUp  string  // why the analysis knows less than usual of it, if it does

	pkg    *Package
	graph  *graph
	at     map[ssa.Instruction]*Site
	solved progress
	lifted lifting
	record
}

// A Site is a call, a channel operation or a panic.
type Site struct {
	Func  *Func
	Instr ssa.Instruction

	// Effects are what the site does by itself: one Invoke for a call, and
	// one communication for each case of a select.
	Effects []summary.Effect

	// Contexts are the ways in which it is reached; for a deferred call, those
	// in which it runs.
	Contexts []Context

	Nests        bool // a callee does something under a lock that is yet to be judged
	Communicates bool // it or a callee communicates

	index    int
	outcomes []summary.Outcome // in the terms of Func; none if all is left as it was
	handsOff []summary.Release // what a goroutine or a func value made here may release
	recovers bool
	fatal    bool
	guard    summary.Guard // of a deferred call, what holds where it is deferred
}

// A Context is the state of the locks at a site.
type Context struct {
	Held     []summary.Hold
	Unsure   []summary.Hold // may have been released out of sight
	Released []summary.Lock
	Facts    summary.Guard
	At       token.Pos // where a deferred call runs

	defers []*Site
}

// Solve follows the locks through p, and fills its unit with the summaries.
func Solve(p *values.Package) *Package {
	pkg := &Package{Package: p, byID: map[summary.FuncID]*Func{}, consumed: map[*summary.Site]bool{}}
	for _, v := range p.Funcs {
		f := &Func{Func: v, pkg: pkg}
		pkg.Funcs, pkg.byID[v.ID] = append(pkg.Funcs, f), f
	}
	pkg.each((*Func).solve)
	for _, f := range pkg.Funcs {
		f.noteUses()
	}
	for _, f := range pkg.Funcs {
		f.distrust()
	}
	pkg.liftAll()
	p.World.Local = nil
	for _, f := range pkg.Funcs {
		if s := &f.Summary; len(s.Effects)+len(s.Outcomes) > 0 || s.Recovers {
			p.Unit.Summaries[f.ID] = new(f.Summary) // a copy, so that the SSA can go
		}
	}
	return pkg
}

// each visits every function, and each callee as soon as a caller asks for it.
func (p *Package) each(visit func(*Func)) {
	p.World.Local = func(id summary.FuncID) *summary.Summary {
		f := p.byID[id]
		if f == nil {
			return nil
		}
		visit(f)
		return &f.Summary
	}
	for _, f := range p.Funcs {
		visit(f)
	}
}

// Where returns the site's place in the source.
func (s *Site) Where() *summary.Site { return s.Func.Site(s.Instr) }

// Async reports whether the site starts a goroutine.
func (s *Site) Async() bool {
	_, ok := s.Instr.(*ssa.Go)
	return ok
}

// Deferred reports whether the site is a deferred call.
func (s *Site) Deferred() bool {
	_, ok := s.Instr.(*ssa.Defer)
	return ok
}

// Looped reports whether the site can run again within one call of its function.
func (s *Site) Looped() bool { return !s.Deferred() && s.Func.graph.looped[s.Instr.Block().Index] }

// EveryTurn reports whether the site is in a loop that cannot go round without it.
func (s *Site) EveryTurn() bool {
	block := s.Instr.Block()
	for head := block; head != nil; head = head.Idom() {
		if slices.Contains(s.Func.graph.loops[head], block) {
			return !slices.ContainsFunc(head.Preds, func(from *ssa.BasicBlock) bool { return head.Dominates(from) && !block.Dominates(from) })
		}
	}
	return false
}

// Expand passes to x what the site does while the given locks are held.
func (s *Site) Expand(x *summary.Expansion, held []summary.Hold) {
	trace := (*summary.Trace)(nil).From(s.Where())
	for _, e := range s.Effects {
		if e.Trace = trace; !e.Async {
			e.Held = held
		}
		if e.Op == summary.Invoke {
			x.Expand(e)
		} else {
			x.Yield(e)
		}
	}
}

// Root reports whether f can be called from where the analysis cannot see.
func (f *Func) Root() bool { return f.Exported() || f.Escapes || len(f.Callers) == 0 }

// use changes what the unit says of the class of the lock at path.
func (p *Package) use(path ident.Path, with summary.Use) {
	if class := p.World.Class(path); !class.IsZero() {
		p.Unit.Classes[class] = p.Unit.Classes[class].With(with)
	}
}

// noteUses marks the functions that f uses as values, and the classes that it
// lets go for a caller who cannot be seen.
func (f *Func) noteUses() {
	var operands []*ssa.Value
	for _, b := range f.SSA.Blocks {
		for _, instr := range b.Instrs {
			operands = instr.Operands(operands[:0])
			_, makes := instr.(*ssa.MakeClosure)
			if _, calls := instr.(ssa.CallInstruction); calls || makes {
				operands = operands[1:]
			}
			for _, v := range operands {
				f.pkg.noteEscape(*v)
			}
		}
	}
	for _, o := range f.Summary.Outcomes {
		for _, r := range o.Releases {
			if len(f.Callers) == 0 {
				f.pkg.use(r.Path, summary.Use{HandedOff: true})
			}
		}
	}
}

func (p *Package) noteEscape(v ssa.Value) {
	if closure, ok := v.(*ssa.MakeClosure); ok {
		v = closure.Fn
	}
	if fn, ok := v.(*ssa.Function); ok {
		if f := p.byID[values.IDOf(fn)]; f != nil {
			f.Escapes = true
		}
	}
}

// distrust sets aside the holds whose release may be out of sight: f never
// releases them, and either a callee took them or their class is handed off.
func (f *Func) distrust() {
	unsure := func(h summary.Hold) bool {
		if f.paired[h.Trace.Site] || f.stuckBefore(h) {
			return false
		}
		use, _ := f.pkg.World.Use(f.pkg.World.Class(h.Path))
		return h.Trace.Len() > 1 || use.HandedOff || h.Path.Last() == ident.LockerStep || f.takesForStarter()
	}
	for _, site := range f.Sites {
		for i := range site.Contexts {
			if c := &site.Contexts[i]; slices.ContainsFunc(c.Held, unsure) {
				c.Unsure = slices.Concat(c.Unsure, filter(c.Held, unsure))
				c.Held = filter(c.Held, func(h summary.Hold) bool { return !unsure(h) })
			}
		}
	}
}

// stuckBefore reports whether f would release h, did it not wait for it first.
func (f *Func) stuckBefore(h summary.Hold) bool {
	return slices.ContainsFunc(f.retaken, func(again summary.Hold) bool { return again.Path.Same(h.Path) }) &&
		slices.ContainsFunc(f.Sites, func(site *Site) bool {
			return slices.ContainsFunc(site.releases(), func(r summary.Release) bool { return r.Lock == h.Lock })
		})
}

// filter returns the elements that satisfy keep. It does not change list.
func filter[E any](list []E, keep func(E) bool) []E {
	drop := func(e E) bool { return !keep(e) }
	if !slices.ContainsFunc(list, drop) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), drop)
}

// with returns list and e. It does not change list.
func with[E any](list []E, e E) []E { return append(slices.Clip(list), e) }

// without returns list but for element i. It does not change list.
func without[E any](list []E, i int) []E { return slices.Concat(list[:i], list[i+1:]) }
