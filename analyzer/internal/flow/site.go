package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// findSites describes each instruction that matters, and solves the callees.
func (f *Func) findSites() {
	f.at = map[ssa.Instruction]*Site{}
	for _, b := range f.graph.order {
		for _, instr := range b.Instrs {
			site := Site{Func: f, Instr: instr, index: len(f.Sites)}
			if !f.Has(instr) {
				continue
			}
			if site.describe(); len(site.Effects)+len(site.handsOff)+len(site.mayTake) > 0 {
				f.at[instr] = new(site)
				f.Sites = append(f.Sites, f.at[instr])
			}
		}
	}
	for _, site := range f.Sites {
		if site.spent() {
			site.Effects[0].When = summary.Guard{summary.Equal(ident.True, ident.True, false)}
		}
		for _, callee := range site.resolve() {
			if g := f.pkg.byID[callee.ID]; g != nil {
				g.Callers = append(g.Callers, site)
			}
		}
	}
}

// spent reports whether the site goes through a Once that has run by then.
func (s *Site) spent() bool {
	return len(s.Effects) > 0 && known.IsOnce(&s.Effects[0]) && slices.ContainsFunc(s.Func.Sites[:s.index], func(earlier *Site) bool {
		return len(earlier.Effects) > 0 && known.SameOnce(&earlier.Effects[0], &s.Effects[0]) && !earlier.Async() && earlier.AlwaysBefore(s)
	})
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
	if target.Shape != nil && known.AllowsHandoff(target.Shape.Func) && len(details.Args) > 0 {
		s.Func.pkg.allowHandoff(details.Args[0])
	}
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
	target := s.Func.Value(ch)
	if cases > 0 && s.Func.pkg.Program.Assuming(assume.CheckedLength, s.measured(ch)) {
		cases = 0
	}
	s.Effects = append(s.Effects, summary.Effect{
		Op: op, Target: s.Func.pkg.Program.Alias(target),
		Comm: &summary.Comm{Cases: cases, Looped: s.repeats(target.Path)}, Async: s.Async(),
	})
}

// repeats reports whether a loop brings the site back with the same object at path.
func (s *Site) repeats(path ident.Path) bool {
	for head := s.Instr.Block(); head != nil && s.Looped(); head = head.Idom() {
		if slices.Contains(s.Func.graph.loops[head], s.Instr.Block()) {
			return !s.Func.varies(path, head)
		}
	}
	return false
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

// handOver notes what v may release or leave held, if it is a func that others get to call.
func (s *Site) handOver(v ssa.Value) {
	if _, isFunc := v.Type().Underlying().(*types.Signature); !isFunc {
		return
	}
	s.handOverValue(s.Func.Value(v))
}

func (s *Site) handOverValue(v summary.Value) {
	for _, callee := range s.Func.pkg.Program.Resolve(v, &summary.Call{}, nil) {
		for _, o := range s.translate(callee, false) {
			s.handsOff = append(s.handsOff, o.Releases...)
			if _, passed := s.Instr.(*ssa.Call); passed {
				s.mayTake = slices.Concat(s.mayTake, o.Holds, o.MayHold)
			}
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

// changes reports whether the site can change what is held.
func (s *Site) changes() bool { return len(s.outcomes)+len(s.handsOff)+len(s.mayTake) > 0 }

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
