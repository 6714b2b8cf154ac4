package summary

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Frame translates from a callee's terms into its caller's.
type Frame struct {
	Results []ident.Path

	world *World
	args  []Value
	owner ident.Path
}

// Frame returns the frame of a call with the given arguments.
func (w *World) Frame(args []Value) *Frame { return &Frame{world: w, args: args} }

// Path translates a path.
func (f *Frame) Path(p ident.Path) ident.Path { return f.at(p).Path }

// Value translates a value.
func (f *Frame) Value(v Value) Value {
	if v.Shape == nil {
		return f.at(v.Path)
	}
	return v.Map(f.at)
}

// Lock translates a lock, and gives it its canonical name.
func (f *Frame) Lock(l Lock) Lock { return f.world.Canonical(Lock{f.Path(l.Path), l.Mode}) }

func (f *Frame) at(p ident.Path) Value {
	kind := p.Kind()
	if kind != ident.Param && kind != ident.Result && kind != ident.Owner && !p.Keyed() {
		return Value{Path: p}
	}
	if p.Depth() > 0 {
		step := p.Last()
		if !step.Key.IsZero() {
			step.Key = f.Path(step.Key)
		}
		return f.world.Select(f.at(p.Parent()), step)
	}
	switch i := p.Root().Index; {
	case kind == ident.Owner:
		return Value{Path: f.owner}
	case kind == ident.Param && i < len(f.args):
		return f.args[i]
	case kind == ident.Result && i < len(f.Results):
		return Value{Path: f.Results[i]}
	}
	return Value{}
}

// Guard adds the translation of g to base. It reports false if the arguments
// rule g out, and leaves out what they settle or say nothing of.
func (f *Frame) Guard(base, g Guard) (Guard, bool) {
	for _, c := range g {
		c = c.With(f.Path(c.X), f.Path(c.Y))
		holds, known := base.Decide(c)
		switch {
		case known && !holds:
			return nil, false
		case !known && c.X.Exact() && c.Y.Exact():
			base = base.And(c)
		}
	}
	return base, true
}

// within translates e, an effect of the function that call invokes, into an
// effect of the function that makes the call.
func (f *Frame) within(call, callee *Effect) (e Effect, possible bool) {
	when, possible := f.Guard(call.When, callee.When)
	if !possible {
		return e, false
	}
	e = *callee
	e.When, e.Trace = when, call.Trace.Then(e.Trace)
	f.operands(&e, call.Trace)

	var released []Lock
	for _, r := range e.Released {
		released = append(released, f.Lock(r))
	}
	e.Held, e.Released = nil, nil
	if !e.Async {
		e.Held, e.Released = f.world.Without(call.Held, released), union(call.Released, released)
		e.Nested = e.Nested || call.Nested
	}
	if e.Ordered {
		e.Held = nil
	}
	e.Async = e.Async || call.Async
	for _, h := range callee.Held {
		e.Held = append(slices.Clip(e.Held), Hold{Lock: f.Lock(h.Lock), Trace: call.Trace.Then(h.Trace), Many: h.Many})
	}
	return e, true
}

func (f *Frame) operands(e *Effect, from *Trace) {
	switch {
	case e.Op == Take:
		l := f.Lock(e.Lock())
		e.Target, e.Mode = Value{Path: l.Path}, l.Mode
	case e.Op == CondWait || e.Op == CondSignal:
		e.Target = f.Value(e.Target)
	case e.Op.Comm():
		e.Target = Value{Path: f.world.Alias(f.Path(e.Target.Path))}
	case e.Op == Invoke:
		e.Target = f.Value(e.Target)
		e.Call = e.Call.Map(f.Value)
	}
	if e.Comm != nil && len(e.Comm.Needs) > 0 {
		comm := *e.Comm
		comm.Needs = nil
		for _, need := range e.Comm.Needs {
			if lifted, ok := f.within(&Effect{Trace: from}, &need.Effect); ok {
				comm.Needs = append(comm.Needs, Need{lifted, need.Before, need.After})
			}
		}
		e.Comm = &comm
	}
}

// Map returns c with f applied to each argument.
func (c *Call) Map(f func(Value) Value) *Call {
	if len(c.Args) == 0 {
		return c
	}
	mapped := &Call{c.Dispatch, c.Method, make([]Value, len(c.Args))}
	for i, arg := range c.Args {
		mapped.Args[i] = f(arg)
	}
	return mapped
}

func union(a, b []Lock) []Lock {
	for _, l := range b {
		if !slices.Contains(a, l) {
			a = append(slices.Clip(a), l)
		}
	}
	return a
}
