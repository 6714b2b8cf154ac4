// Package flow follows the locks through each function of a package.
//
// It works in two passes. The first finds which locks are held at each site
// and how each function returns; it needs only the outcomes of callees. Like
// ESP (Das, Lerner and Seigle, 2002) it keeps paths apart only where they
// differ in their locks, and remembers for each the branches that led there.
// The second pass lifts the effects of callees into their callers, to a fixed
// point.
//
// In
//
//	if shared { mu.Lock() }
//	work()
//	if shared { mu.Unlock() }
//
// work has two contexts: mu held and shared true, and nothing held and shared
// false. The second test lets each through on its own side only, so both reach
// the return with nothing held, and are merged there.
package flow

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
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

	// Premises are assumed by all that is known of its locks.
	Premises assume.Set

	pkg    *Package
	graph  *graph
	at     map[ssa.Instruction]*Site
	solved progress
	lifted lifting
	balance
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

	Slow         *summary.Slow // the nearest sleep or network I/O that it waits for
	Nests        bool          // a callee does something under a lock that is yet to be judged
	Communicates bool          // it or a callee communicates

	index    int
	lifted   bool              // its effects are in the summary, as far as they are known
	comms    []summary.Effect  // its own, not those of callees
	outcomes []summary.Outcome // in the terms of Func; none if all is left as it was
	handsOff []summary.Release // what a goroutine or a func value made here may release
	mayTake  []summary.Hold    // what a func value that is passed here may leave held
	early    []*Func           // callees that were still being solved
	runs     int               // as [summary.Summary.Runs], of Func's parameters
	recovers bool
	fallible bool // a callee is Fallible
	stops    bool
	open     bool          // it may call something unknown
	assumes  assume.Set    // of the paths that go on from here
	guard    summary.Guard // of a deferred call, what holds where it is deferred
}

// A Context is the state of the locks at a site.
type Context struct {
	Held     []summary.Hold
	MayHeld  []summary.Hold // may have been released out of sight
	Released []summary.Lock
	Facts    summary.Guard
	At       token.Pos // where a deferred call runs
	Assumes  assume.Set

	defers []*Site
}

// New returns a package without functions.
func New(p *values.Package) *Package {
	return &Package{Package: p, byID: map[summary.FuncID]*Func{}, consumed: map[*summary.Site]bool{}}
}

// Solve follows the locks through the functions of one layer, and leaves the
// program with their summaries.
func (p *Package) Solve(layer []*values.Func) (funcs []*Func) {
	for _, v := range layer {
		f := &Func{Func: v, pkg: p}
		funcs, p.byID[v.ID] = append(funcs, f), f
	}
	p.Funcs = append(p.Funcs, funcs...)
	p.each(funcs, (*Func).solve)
	for _, f := range funcs {
		f.noteUses()
	}
	for _, f := range funcs {
		f.distrust()
	}
	p.liftAll(funcs)
	p.each(nil, func(*Func) {})
	return funcs
}

// each visits every function, and each callee as soon as a caller asks for it.
func (p *Package) each(funcs []*Func, visit func(*Func)) {
	p.Program.Local = func(id summary.FuncID) *summary.Summary {
		f := p.byID[id]
		if f == nil {
			return nil
		}
		visit(f)
		return &f.Summary
	}
	for _, f := range funcs {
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
func (s *Site) Expand(x *program.Expansion, held []summary.Hold) { x.Site(s.Where(), s.Effects, held) }

// Root reports whether f can be called from where the analysis cannot see.
func (f *Func) Root() bool { return f.Exported() || f.Escapes || len(f.Callers) == 0 }

// use changes what the layer says of the class of the lock at path.
func (p *Package) use(path ident.Path, with record.Use) {
	if class := p.Program.Class(path); !class.IsZero() {
		p.Program.Classes[class] = p.Program.Classes[class].With(with)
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
				f.pkg.use(r.Path, record.Use{HandedOff: true})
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
// It also notes a recursive call that turns out not to leave all as it was.
func (f *Func) distrust() {
	defer f.pkg.Program.Note(&f.Notes)()
	unsure := func(h summary.Hold) bool {
		if f.paired[h.Trace.Site] || f.wouldRelease(h) {
			return false
		}
		use, _ := f.pkg.Program.Use(f.pkg.Program.Class(h.Path))
		return f.pkg.Program.Assuming(assume.UnseenRelease, h.Trace.Len() > 1 || use.HandedOff || h.Path.Last() == ident.LockerStep || f.takesForStarter())
	}
	for _, site := range f.Sites {
		if len(site.outcomes) == 0 && slices.ContainsFunc(site.early, func(g *Func) bool { return len(g.Summary.Outcomes) > 0 }) {
			f.Premises |= f.pkg.Program.Assume(assume.BalancedRecursion)
		}
		for i := range site.Contexts {
			if c := &site.Contexts[i]; slices.ContainsFunc(c.Held, unsure) {
				c.MayHeld = slices.Concat(c.MayHeld, filter(c.Held, unsure))
				c.Held = filter(c.Held, func(h summary.Hold) bool { return !unsure(h) })
			}
		}
	}
}

// wouldRelease reports whether f would release h, did it not wait for it first, or
// never return.
func (f *Func) wouldRelease(h summary.Hold) bool {
	stuck := slices.ContainsFunc(f.retaken, func(again summary.Hold) bool { return again.Path.Same(h.Path) })
	return slices.ContainsFunc(f.Sites, func(site *Site) bool {
		return (stuck || site.Deferred()) && slices.ContainsFunc(site.releases(), func(r summary.Release) bool { return r.Lock == h.Lock })
	})
}
