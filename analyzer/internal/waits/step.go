package waits

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/alias"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A step is a lock that an op takes, or a wait that it makes, itself or in what it calls.
type step struct {
	summary.Effect
	wait *wait // nil for a lock
	// callback is the func value or method, if any, that the summaries could not tell. The step's paths are in its terms.
	callback *alias.Func
	shared   bool // that call has further callees, or is on an object that may have none
	method   bool // it is through an interface
}

// Past these bounds a call that the summaries leave open is not followed.
const (
	maxCallees   = 8
	maxCallbacks = 2
)

// stepsOf returns what op can be parked at.
func (f *finder) stepsOf(op *alias.Op) []step {
	steps, seen := f.steps[op]
	if !seen {
		steps = f.expand(op, nil)
		f.steps[op] = steps
	}
	return steps
}

// expand is stepsOf with some locks held.
func (f *finder) expand(op *alias.Op, held []summary.Hold) (steps []step) {
	site := f.site(op)
	if site == nowhere || op.Async || len(site.States) == 0 {
		return nil
	}
	defer f.prog.Note(new(record.Notes))() // link has noted the same
	x := program.Expansion{Program: f.prog, Wants: func(e *summary.Effect) bool { return !e.Async && e.Op != summary.Panic }}
	x.Yield = func(e summary.Effect) { steps = f.follow(steps, step{Effect: e}, maxCallbacks) }
	x.Site(site.At, site.Effects, held)
	return steps
}

func (f *finder) follow(steps []step, s step, depth int) []step {
	if s.Async || s.Trace == nil {
		return steps
	}
	switch op := f.placed[placeOf(s.Trace.Last)]; {
	case s.Op == summary.Take:
		return append(steps, s)
	case op == nil:
	case s.Op.Comm() && s.Comm.Cases > 0 && f.waits[op] != nil:
		s.wait = f.waits[op]
		return append(steps, s)
	case s.Op == summary.Invoke && dynamic(op) && depth > 0 && len(op.Callees) <= maxCallees:
		for _, callee := range op.Callees {
			s.callback, s.shared = callee, s.shared || len(op.Callees) > 1 || s.Target.Path.Kind() != ident.Param && s.Target.Path.Kind() != ident.Global
			s.method = s.method || op.Callee.Name != ""
			steps = f.enter(steps, s, depth-1)
		}
	}
	return steps
}

// enter adds the steps of the callback of call.
func (f *finder) enter(steps []step, call step, depth int) []step {
	for _, e := range f.funcs[call.callback.ID].Summary.Effects {
		s := call
		s.Effect = e
		s.Trace, s.Assumes, s.When = call.Trace.Then(e.Trace), call.Assumes|e.Assumes, call.When
		s.Held = slices.DeleteFunc(slices.Clone(call.Held), func(h summary.Hold) bool {
			return slices.ContainsFunc(e.Released, func(l summary.Lock) bool { return f.prog.Class(l.Path) == f.prog.Class(h.Path) })
		})
		if e.Trace != nil {
			steps = f.follow(steps, s, depth)
		}
	}
	return steps
}

// pathOf returns the object of a route's last op, as the function of via names it.
// Via is on the route, or starts it. The path is zero if a call on the way is not resolved.
func (f *finder) pathOf(r route, via *alias.Op) ident.Path {
	last := r.last()
	if f.site(last) == nowhere {
		return ident.Path{}
	}
	e := f.effect(last)
	path := e.Target.Path
	if e.Op == summary.Invoke && len(e.Call.Args) > 0 {
		path = e.Call.Args[0].Path
	}
	for level := len(r.ops) - 1; level >= 0 && r.ops[level] != via; level-- {
		path = f.lift(path, r.ops[level].Func, r.caller(level))
	}
	return path
}

// named returns a lock of the function of via, in the terms of the first caller on the route
// that knows its class. A mutex that is captured, or passed by itself, has none.
func (f *finder) named(lock ident.Path, r route, via *alias.Op) ident.Path {
	for level := slices.Index(r.ops, via); level >= 0 && lock.Kind() == ident.Param && f.prog.Class(lock).IsZero(); level-- {
		lock = f.lift(lock, r.ops[level].Func, r.caller(level))
	}
	return lock
}

// lift translates a path of fn into the terms of its caller.
func (f *finder) lift(path ident.Path, fn *alias.Func, call *alias.Op) ident.Path {
	if f.site(call) == nowhere || f.effect(call).Op != summary.Invoke {
		return ident.Path{}
	}
	defer f.prog.Note(new(record.Notes))()
	e := f.effect(call)
	if e.Call.Args != nil && len(call.Callees) == 1 && call.Callee != fn.ID && !dynamic(call) { // a library calls its last argument
		e = &summary.Effect{Target: e.Call.Args[len(e.Call.Args)-1], Call: new(summary.Call)}
	}
	for _, callee := range f.prog.Resolve(e.Target, e.Call, nil) {
		if callee.ID == fn.ID {
			return f.prog.Substitution(callee.Args).Path(summary.Export(path))
		}
	}
	return ident.Path{}
}

// effect returns what an op that has a site does there.
func (f *finder) effect(op *alias.Op) *summary.Effect {
	i := 0
	for i < op.Index && op.Beside(&op.Func.Ops[op.Index-i-1]) {
		i++
	}
	return &f.site(op).Effects[i]
}
