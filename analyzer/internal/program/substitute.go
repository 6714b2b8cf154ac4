package program

import (
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A Substitution translates from a callee's terms into its caller's.
type Substitution struct {
	Results []ident.Path

	program *Program
	args    []summary.Value
	owner   summary.Value
}

// Substitution returns that of a call with the given arguments.
func (p *Program) Substitution(args []summary.Value) *Substitution {
	return &Substitution{program: p, args: args}
}

// Path translates a path.
func (s *Substitution) Path(path ident.Path) ident.Path { return s.at(path).Path }

// Value translates a value.
func (s *Substitution) Value(v summary.Value) summary.Value {
	if v.Shape == nil {
		return s.at(v.Path).Assuming(v.Assumes)
	}
	return s.program.Map(v, s.at)
}

// Lock translates a lock, and gives it its canonical name.
func (s *Substitution) Lock(l summary.Lock) (summary.Lock, assume.Set) {
	return s.program.Canonical(s.at(l.Path), l.Mode)
}

// Hold translates a hold that is reached through the chain from.
func (s *Substitution) Hold(h summary.Hold, from *summary.Trace) summary.Hold {
	lock, assumes := s.Lock(h.Lock)
	h.Lock, h.Trace, h.Assumes = lock, from.Then(h.Trace), h.Assumes|assumes
	return h
}

func (s *Substitution) at(path ident.Path) summary.Value {
	kind := path.Kind()
	if kind != ident.Param && kind != ident.Result && kind != ident.Owner && !path.Keyed() {
		return summary.Value{Path: path}
	}
	if path.Depth() > 0 {
		step := path.Last()
		if !step.Key.IsZero() {
			step.Key = s.Path(step.Key)
		}
		return s.program.Select(s.at(path.Parent()), step)
	}
	switch i := path.Root().Index; {
	case kind == ident.Owner:
		return s.owner
	case kind == ident.Param && i < len(s.args):
		return s.args[i]
	case kind == ident.Result && i < len(s.Results):
		return summary.Value{Path: s.Results[i]}
	}
	return summary.Value{}
}

// Guard adds the translation of g to base. It reports false if the arguments
// rule g out, and leaves out what they settle or say nothing of.
func (s *Substitution) Guard(base, g summary.Guard) (summary.Guard, bool) {
	for _, c := range g {
		c = c.With(s.Path(c.X), s.Path(c.Y))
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
func (s *Substitution) within(call, callee *summary.Effect) (e summary.Effect, possible bool) {
	when, possible := s.Guard(call.When, callee.When)
	if !possible {
		return e, false
	}
	e = *callee
	e.When, e.Trace, e.Assumes = when, call.Trace.Then(e.Trace), e.Assumes|call.Assumes
	e.Blurred = e.Blurred || call.Blurred
	s.operands(&e)

	var released []summary.Lock
	for _, r := range e.Released {
		lock, _ := s.Lock(r)
		released = append(released, lock)
	}
	e.Held, e.Released = nil, nil
	if !e.Async {
		e.Held, e.Released = s.program.Without(call.Held, released), union(call.Released, released)
		e.Nested = e.Nested || call.Nested
	}
	if e.Ordered {
		e.Held = nil
	}
	e.Async = e.Async || call.Async
	for _, h := range callee.Held {
		e.Held = append(slices.Clip(e.Held), s.Hold(summary.Hold{Lock: h.Lock, Trace: h.Trace, Many: h.Many, Assumes: h.Assumes}, call.Trace))
	}
	return e, true
}

func (s *Substitution) operands(e *summary.Effect) {
	switch {
	case e.Op == summary.Take:
		lock, assumes := s.Lock(e.Lock())
		e.Target, e.Mode, e.Assumes = summary.Value{Path: lock.Path}, lock.Mode, e.Assumes|assumes
	case e.Op == summary.CondWait || e.Op == summary.CondSignal:
		e.Target = s.Value(e.Target)
	case e.Op.Comm():
		e.Target = s.program.Alias(s.Value(e.Target))
	case e.Op == summary.Invoke:
		e.Target, e.Call = s.Value(e.Target), e.Call.Map(s.Value)
	}
}

func union(a, b []summary.Lock) []summary.Lock {
	for _, l := range b {
		if !slices.Contains(a, l) {
			a = append(slices.Clip(a), l)
		}
	}
	return a
}
