package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// resolve finds the outcomes of a call, and returns its callees.
func (s *Site) resolve() []program.Callee {
	if len(s.Effects) == 0 || s.Effects[0].Op != summary.Invoke {
		return nil
	}
	call := &s.Effects[0]
	callees := s.callees(call.Target, call.Call)
	s.findEnding(callees)
	s.findSlow(callees)
	if len(callees) == 1 && !s.open && !s.Async() && callees[0].Summary != nil && callees[0].Summary.Runs > 0 && callees[0].Summary.Runs <= len(callees[0].Args) {
		// The callee stands for a call of its argument, which is therefore not handed over.
		s.handsOff, s.mayTake = nil, nil
		s.findOutcomes(s.callees(callees[0].Args[callees[0].Summary.Runs-1], &summary.Call{}), false)
	} else if only, sealed := s.Func.pkg.Program.Sealed(call.Target, call.Call); sealed && len(callees) == 0 {
		s.open = false
		s.findOutcomes(s.callees(only, call.Call), true)
	} else {
		s.findOutcomes(callees, true)
	}
	return callees
}

func (s *Site) callees(target summary.Value, call *summary.Call) []program.Callee {
	return s.Func.pkg.Program.Resolve(target, call, func(rest summary.Value, how *summary.Call) {
		s.open = true
		if p := rest.Path; rest == target && how.Dispatch == summary.Direct && how.Method == "" && len(how.Args) == 0 && p.Kind() == ident.Param && p.Depth() == 0 && !s.Async() {
			s.runs = p.Root().Index + 1
		}
	})
}

// findEnding tells whether the call returns.
func (s *Site) findEnding(callees []program.Callee) {
	instr, plain := s.Instr.(*ssa.Call)
	if !plain {
		return
	}
	returns := func(c program.Callee) bool { return c.Summary == nil || !c.Summary.Stops }
	s.stops = len(callees) > 0 && !s.open && !slices.ContainsFunc(callees, returns) || instr.Call.IsInvoke() && known.EndsTest(instr.Call.Method)
	if !s.stops && instr.Call.Signature().Results().Len() == 0 && known.SoundsFatal(calleeName(&instr.Call)) {
		s.assumes = s.Func.pkg.Program.Assume(assume.FatalReturns)
	}
}

// findSlow tells whether the call sleeps or waits for the network.
func (s *Site) findSlow(callees []program.Callee) {
	if s.Async() {
		return
	}
	if kind := known.Slow(calleeOf(s.Instr.(ssa.CallInstruction).Common())); kind != 0 {
		s.Slow = &summary.Slow{Kind: kind, Trace: summary.At(s.Where())}
	}
	for _, c := range callees {
		if c.Summary != nil && c.Summary.Slow != nil && s.Slow == nil {
			s.Slow = &summary.Slow{Kind: c.Summary.Slow.Kind, Trace: c.Summary.Slow.Trace.From(s.Where())}
		}
	}
}

// slow returns the plainest slow call that f makes without having let a caller's lock go.
func (f *Func) slow() (plainest *summary.Slow) {
	for _, s := range f.Sites {
		if s.Slow != nil && slices.ContainsFunc(s.Contexts, func(c Context) bool { return len(c.Released) == 0 }) && (plainest == nil || s.Slow.Trace.Plainer(plainest.Trace)) {
			plainest = s.Slow
		}
	}
	return plainest
}

// calleeOf returns the function or interface method called, or nil for a func value.
func calleeOf(call *ssa.CallCommon) *types.Func {
	if fn := call.StaticCallee(); fn != nil {
		obj, _ := fn.Object().(*types.Func)
		return obj
	}
	return call.Method
}

// calleeName returns the bare name of the function or method called, if it has one.
func calleeName(call *ssa.CallCommon) string {
	if callee := calleeOf(call); callee != nil {
		return callee.Name()
	}
	return ""
}

// findOutcomes sums up those of the callees, whose results are the site's if direct.
func (s *Site) findOutcomes(callees []program.Callee, direct bool) {
	s.outcomes, s.early = nil, nil
	idle := s.open
	for _, callee := range callees {
		outcomes := s.translate(callee, direct)
		s.outcomes, idle = append(s.outcomes, outcomes...), idle || len(outcomes) == 0
		s.Func.Summary.Keeps = s.Func.Summary.Keeps || !s.Async() && callee.Summary != nil && callee.Summary.Keeps
		s.fallible = s.fallible || callee.Summary != nil && callee.Summary.Fallible
		s.recovers = s.recovers || direct && callee.Summary != nil && callee.Summary.Recovers
		if g := s.Func.pkg.byID[callee.ID]; g != nil && g.solved == running && !s.Async() {
			s.early = append(s.early, g)
		}
	}
	switch {
	case len(s.outcomes) == 0:
	case s.Async():
		for _, o := range s.outcomes {
			s.handsOff = append(s.handsOff, o.Releases...)
		}
		s.outcomes = nil
	case idle:
		s.outcomes = []summary.Outcome{collapse(append(s.outcomes, summary.Outcome{}))}
	case len(callees) > 1:
		s.outcomes = []summary.Outcome{collapse(s.outcomes)}
	}
}

// translate returns the callee's outcomes in the terms of the site's function.
func (s *Site) translate(callee program.Callee, direct bool) (outcomes []summary.Outcome) {
	if callee.Summary == nil || len(callee.Summary.Outcomes) == 0 {
		return nil
	}
	objects, subjects := s.substitutions(callee.Args, direct)
	holds := func(list []summary.Hold) (translated []summary.Hold) {
		for _, h := range list {
			h = objects.Hold(h, summary.At(s.Where()))
			h.Own, h.Assumes = true, h.Assumes|callee.Assumes
			translated = append(translated, h)
		}
		return translated
	}
	for _, o := range callee.Summary.Outcomes {
		when, possible := subjects.Guard(nil, o.When)
		if !possible {
			continue
		}
		out := summary.Outcome{When: when, Holds: holds(o.Holds), MayHold: holds(o.MayHold)}
		for _, r := range o.Releases {
			lock, assumes := objects.Lock(r.Lock)
			r.Lock, r.Trace, r.Assumes = lock, r.Trace.From(s.Where()), r.Assumes|assumes|callee.Assumes
			out.Releases = append(out.Releases, r)
		}
		outcomes = append(outcomes, out)
	}
	if !slices.ContainsFunc(outcomes, func(o summary.Outcome) bool { return !o.Idle() }) {
		return nil
	}
	return outcomes
}

// substitutions returns the substitution for locks and the one for conditions, which know
// a result by different paths.
func (s *Site) substitutions(args []summary.Value, direct bool) (objects, subjects *program.Substitution) {
	objects, subjects = s.Func.pkg.Program.Substitution(args), s.Func.pkg.Program.Substitution(args)
	if call, ok := s.Instr.(*ssa.Call); ok && direct {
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
