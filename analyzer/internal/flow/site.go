package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// findSites describes each instruction that matters, and solves the callees.
func (f *Func) findSites() {
	f.at = map[ssa.Instruction]*Site{}
	for _, b := range f.graph.order {
		for _, instr := range b.Instrs {
			site := Site{Func: f, Instr: instr, index: len(f.Sites)}
			if site.describe(); len(site.Effects)+len(site.handsOff) > 0 {
				f.at[instr] = new(site)
				f.Sites = append(f.Sites, f.at[instr])
			}
		}
	}
	for _, site := range f.Sites {
		for _, callee := range site.resolve() {
			if g := f.pkg.byID[callee.ID]; g != nil {
				g.Callers = append(g.Callers, site)
			}
		}
	}
}

func (s *Site) describe() {
	switch instr := s.Instr.(type) {
	case ssa.CallInstruction:
		s.describeCall(instr.Common())
	case *ssa.Send:
		s.communicate(summary.Send, instr.Chan, 1)
		s.handOver(instr.X)
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			s.communicate(summary.Recv, instr.X, 1)
			s.Effects[0].Comm.Drains = instr.CommaOk && instr.Block().Comment == "rangechan.loop"
		}
	case *ssa.Select:
		s.describeSelect(instr)
	case *ssa.Panic:
		if instr.Pos().IsValid() {
			s.Effects = []summary.Effect{{Op: summary.Panic}}
		}
	case *ssa.Store:
		if _, variable := instr.Addr.(*ssa.Alloc); !variable {
			s.handOver(instr.Val)
		}
	case *ssa.MapUpdate:
		s.handOver(instr.Value)
	}
}

func (s *Site) describeCall(call *ssa.CallCommon) {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		if builtin.Name() == "close" {
			s.communicate(summary.Close, call.Args[0], 0)
		}
		return
	}
	if s.Func.takenOutOfSight(call) {
		return
	}
	target, details := s.Func.Call(call)
	s.Effects = []summary.Effect{{Op: summary.Invoke, Target: target, Call: details, Async: s.Async()}}
	_, plain := s.Instr.(*ssa.Call)
	s.fatal = plain && call.IsInvoke() && known.Fatal(call.Method.Name()) && call.Signature().Results().Len() == 0
	s.handOverCaptured(target)
	for _, arg := range call.Args {
		s.handOver(arg)
	}
}

func (s *Site) describeSelect(instr *ssa.Select) {
	cases := 0
	if instr.Blocking {
		cases = len(instr.States)
	}
	for _, state := range instr.States {
		op := summary.Recv
		if state.Dir == types.SendOnly {
			op = summary.Send
		}
		s.communicate(op, state.Chan, cases)
	}
}

func (s *Site) communicate(op summary.Op, ch ssa.Value, cases int) {
	if s.measured(ch) {
		cases = 0
	}
	s.Effects = append(s.Effects, summary.Effect{
		Op: op, Target: summary.Value{Path: s.Func.pkg.World.Alias(s.Func.PathOf(ch))},
		Comm: &summary.Comm{Cases: cases, Looped: s.Looped()}, Async: s.Async(),
	})
}

// measured reports whether the function has asked for the channel's length on
// every way here, and so knows that the operation can go on.
func (s *Site) measured(ch ssa.Value) bool {
	for b := s.Instr.Block().Idom(); b != nil; b = b.Idom() {
		for _, instr := range b.Instrs {
			if call, ok := instr.(*ssa.Call); ok {
				if builtin, ok := call.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "len" && s.Func.PathOf(call.Call.Args[0]) == s.Func.PathOf(ch) {
					return true
				}
			}
		}
	}
	return false
}

// handOver notes what v may release, if it is a func that others get to call.
func (s *Site) handOver(v ssa.Value) {
	if _, isFunc := v.Type().Underlying().(*types.Signature); !isFunc {
		return
	}
	s.handOverValue(s.Func.Value(v))
}

func (s *Site) handOverValue(v summary.Value) {
	for _, callee := range s.Func.pkg.World.Resolve(v, &summary.Call{}, nil) {
		for _, o := range s.translate(callee) {
			s.handsOff = append(s.handsOff, o.Releases...)
		}
	}
	s.handOverCaptured(v)
}

// handOverCaptured notes what the funcs that a closure has captured may release.
func (s *Site) handOverCaptured(closure summary.Value) {
	if closure.Shape == nil {
		return
	}
	for _, v := range closure.Shape.Bound {
		if v.Shape != nil && (v.Shape.Func.Name != "" || v.Shape.Method != "") {
			s.handOverValue(v)
		}
	}
}

// resolve finds the outcomes of a call, and returns its callees.
func (s *Site) resolve() []summary.Callee {
	if len(s.Effects) == 0 || s.Effects[0].Op != summary.Invoke {
		return nil
	}
	open := false
	callees := s.Func.pkg.World.Resolve(s.Effects[0].Target, s.Effects[0].Call, func(summary.Value, *summary.Call) { open = true })
	s.outcomes = nil
	for _, callee := range callees {
		outcomes := s.translate(callee)
		s.outcomes, open = append(s.outcomes, outcomes...), open || len(outcomes) == 0
		s.recovers = s.recovers || callee.Summary != nil && callee.Summary.Recovers
	}
	switch {
	case len(s.outcomes) == 0:
	case s.Async():
		for _, o := range s.outcomes {
			s.handsOff = append(s.handsOff, o.Releases...)
		}
		s.outcomes = nil
	case open:
		s.outcomes = []summary.Outcome{collapse(append(s.outcomes, summary.Outcome{}))}
	case len(callees) > 1:
		s.outcomes = []summary.Outcome{collapse(s.outcomes)}
	}
	return callees
}

// translate returns the callee's outcomes in the terms of the site's function.
func (s *Site) translate(callee summary.Callee) (outcomes []summary.Outcome) {
	if callee.Summary == nil || len(callee.Summary.Outcomes) == 0 {
		return nil
	}
	objects, subjects := s.frames(callee.Args)
	holds := func(list []summary.Hold) (translated []summary.Hold) {
		for _, h := range list {
			h.Lock, h.Trace, h.Own = objects.Lock(h.Lock), h.Trace.From(s.Where()), true
			translated = append(translated, h)
		}
		return translated
	}
	for _, o := range callee.Summary.Outcomes {
		when, possible := subjects.Guard(nil, o.When)
		if !possible {
			continue
		}
		out := summary.Outcome{When: when, Holds: holds(o.Holds), Doubts: holds(o.Doubts)}
		for _, r := range o.Releases {
			r.Lock, r.Trace = objects.Lock(r.Lock), r.Trace.From(s.Where())
			out.Releases = append(out.Releases, r)
		}
		outcomes = append(outcomes, out)
	}
	if !slices.ContainsFunc(outcomes, func(o summary.Outcome) bool { return !o.Idle() }) {
		return nil
	}
	return outcomes
}

// frames returns the frame for locks and the one for conditions, which know
// a result by different paths.
func (s *Site) frames(args []summary.Value) (objects, subjects *summary.Frame) {
	objects, subjects = s.Func.pkg.World.Frame(args), s.Func.pkg.World.Frame(args)
	if call, ok := s.Instr.(*ssa.Call); ok {
		for _, result := range values.Results(call) {
			var subject ident.Path
			if result != nil {
				subject = s.Func.Subject(result)
			}
			objects.Results, subjects.Results = append(objects.Results, s.Func.PathOf(result)), append(subjects.Results, subject)
		}
	}
	return objects, subjects
}

// changes reports whether the site can change what is held.
func (s *Site) changes() bool { return len(s.outcomes)+len(s.handsOff) > 0 }

// releases returns all that the site may release.
func (s *Site) releases() (all []summary.Release) {
	for _, o := range s.outcomes {
		all = append(all, o.Releases...)
	}
	return all
}

// Holds returns all that the site may leave held.
func (s *Site) Holds() (all []summary.Hold) {
	for _, o := range s.outcomes {
		all = append(all, o.Holds...)
	}
	return all
}

// recoversItself reports whether f calls recover and does not panic again.
func (f *Func) recoversItself() bool {
	recovers := false
	for _, b := range f.graph.order {
		for _, instr := range b.Instrs {
			if _, panics := instr.(*ssa.Panic); panics {
				return false
			} else if call, ok := instr.(*ssa.Call); ok {
				builtin, ok := call.Call.Value.(*ssa.Builtin)
				recovers = recovers || ok && builtin.Name() == "recover"
			}
		}
	}
	return recovers
}
