// Package waits finds the waits that may never end. It asks who can still signal.
//
//	func (p *Pool) Close() { p.mu.Lock(); p.workers.Wait(); p.mu.Unlock() }
//	func (p *Pool) work()  { p.mu.Lock(); p.mu.Unlock(); if err := job(); err != nil { return }; p.workers.Done() }
//
// Packages alias and signals say that the Wait has one signal, the Done. A route
// leads to that from where its goroutine starts, and two things can go wrong on it.
// The goroutine can be held up, here by Pool.mu, which the waiter holds: that is a
// ring of waits and locks, a stall. Or it can depart, here by the early return,
// after which it has no way to the signal: that is a miss.
//
// One such goroutine is enough to stop a WaitGroup or to fill a pool. For a channel
// or a Cond it takes all that can signal, and so the list of them must be complete.
package waits

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/outline"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/signals"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

type finder struct {
	*signals.Index
	prog  *program.Program
	funcs map[summary.FuncID]*record.Func

	all     []*wait
	waits   map[*alias.Op]*wait
	placed  map[place]*alias.Op // the waits, and the calls that may lead to one
	steps   map[*alias.Op][]step
	routes  map[routeKey][]route
	givings map[listKey]giving
}

// A place is equal for a site in every record.
type place struct {
	file   string
	offset int
}

func placeOf(s *summary.Site) place { return place{s.File, s.Position.Offset} }

// Find returns the stalls and misses in which the program's layer has a part. Funcs are
// those of its package so far. Tests give up their goroutines freely, and step them
// in one order, so they have only the stalls that pass through a lock.
func Find(prog *program.Program, funcs []*record.Func) ([]record.Stall, []record.Miss) {
	own, imports := prog.Record, lent(prog)
	if own.Outlines.Waiting == 0 && len(imports) == 0 || prog.Test && !slices.ContainsFunc(funcs, waitsUnderLock) {
		return nil, nil
	}
	f := &finder{
		prog: prog, funcs: map[summary.FuncID]*record.Func{},
		waits: map[*alias.Op]*wait{}, placed: map[place]*alias.Op{}, steps: map[*alias.Op][]step{}, routes: map[routeKey][]route{},
		givings: map[listKey]giving{},
	}
	for _, r := range imports {
		for _, fn := range r.Funcs.All() {
			funcs = append(slices.Clip(funcs), fn)
		}
	}
	var ids []summary.FuncID
	for _, fn := range funcs {
		if f.funcs[fn.ID] == nil {
			f.funcs[fn.ID], ids = fn, append(ids, fn.ID)
		}
	}
	f.Index = signals.New(alias.Part(own, imports, ids))
	f.gather()
	if prog.Test {
		return slices.DeleteFunc(f.stalls(), func(s record.Stall) bool {
			return !slices.ContainsFunc(s.Links, func(l record.Link) bool { return l.Kind == record.Holds })
		}), nil
	}
	return append(f.stalls(), f.nestedQueries()...), f.misses()
}

// lent returns the bodies of the imports whose waits are followed, the smallest first.
// They are few enough for the cost to grow with the size of the importer alone.
func lent(prog *program.Program) (bodies []*record.Record) {
	for _, b := range prog.Below {
		if r := b.Record.Bodies(); r != nil && b.Import != nil && !known.Modelled(r.Path) && !slices.ContainsFunc(bodies, func(o *record.Record) bool { return o.Path == r.Path }) {
			bodies = append(bodies, r)
		}
	}
	slices.SortStableFunc(bodies, func(a, b *record.Record) int { return cmp.Compare(a.Outlines.Size, b.Outlines.Size) })
	const allowance = 100 // for the smallest importer
	room := allowance + prog.Record.Outlines.Size
	for i, r := range bodies {
		if room -= r.Outlines.Size; room < 0 {
			return bodies[:i]
		}
	}
	return bodies
}

func waitsUnderLock(fn *record.Func) bool {
	return slices.ContainsFunc(fn.Sites, func(s *record.Site) bool { return s.Communicates && holds(s) })
}

func holds(s *record.Site) bool {
	return slices.ContainsFunc(s.States, func(state record.State) bool { return len(state.Held)+len(state.MayHeld) > 0 })
}

// nowhere stands for the site of an op that has none.
var nowhere = new(record.Site)

func (f *finder) site(op *alias.Op) *record.Site {
	if op == nil || op.Site == 0 {
		return nowhere
	}
	return f.funcs[op.Func.ID].Sites[op.Site-1]
}

// trace spells a chain of ops.
func (f *finder) trace(ops ...*alias.Op) (t *summary.Trace) {
	for _, op := range slices.Backward(ops) {
		switch at := f.site(op).At; {
		case op.Case() && op.Comm.Line != op.Line:
			t = t.From(f.line(op.Func, op.Comm.Line, spellCase(op)))
		case op.Kind == outline.Bind && f.funcs[op.Callee] != nil:
			t = t.From(f.line(op.Func, f.funcs[op.Callee].At.Position.Line, "func literal"))
		case at != nil:
			t = t.From(at)
		default:
			t = t.From(f.line(op.Func, op.Line, "return"))
		}
	}
	return t
}

func spellCase(op *alias.Op) string {
	if op.Kind == outline.Send {
		return "case send on " + cmp.Or(op.Comm.Name, "a channel")
	}
	return "case receive from " + cmp.Or(op.Comm.Name, "a channel")
}

// line returns a site for a statement that the record has none for. It has no offset, so no finding can stand there.
func (f *finder) line(fn *alias.Func, line int, text string) *summary.Site {
	at := f.funcs[fn.ID].At
	return &summary.Site{Position: token.Position{Filename: at.Position.Filename, Line: line, Column: 1}, Pkg: at.Pkg, Func: at.Func, Text: text}
}

// concerns reports whether one of the chains has a site in the layer at hand, at which a finding can stand.
func (f *finder) concerns(chains ...*summary.Trace) bool {
	return f.prog.PlaceIn(chains...) != nil
}
