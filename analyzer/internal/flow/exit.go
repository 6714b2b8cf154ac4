package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// An exit is one state at one return.
type exit struct {
	summary.Outcome // in the terms of callers

	ret    *ssa.Return
	held   []summary.Hold // Holds, in the function's own terms
	failed bool           // it returns an error
	marked bool           // it is taken because of a field, such as "already closed"
}

func (s *solver) exit(ret *ssa.Return, st state) {
	if s.returns = true; !s.recording || !s.changing {
		return
	}
	e := exit{ret: ret, held: st.held, marked: s.marked(ret.Block())}
	e.When = st.facts.Keep(onParams)
	for i, result := range ret.Results {
		conds := s.known(st.facts, values.Returned(ret, i), summary.Result(i))
		notNil := summary.Equal(summary.Result(i), ident.Nil, false)
		e.failed = e.failed || values.IsError(result.Type()) && slices.Contains(conds, notNil)
		if len(conds) == 0 && values.Nilable(result.Type()) {
			conds = summary.Guard{notNil} // code that means nil says so
		}
		e.When = slices.Concat(e.When, conds)
	}
	for _, h := range st.held {
		h.Assumes |= st.assumes
		e.Holds = append(e.Holds, s.exportHold(ret, h))
	}
	for _, d := range st.mayHolds {
		switch {
		case d.local:
		case s.pkg.Program.Exceeds(bound.Calls, d.Trace.Len()):
			s.Summary.Keeps = true
		default:
			e.MayHold = append(e.MayHold, s.exportHold(ret, d.Hold))
		}
	}
	for _, r := range slices.Concat(st.released, st.maybe) {
		r.Path = summary.Export(r.Path)
		e.Releases = append(e.Releases, r)
	}
	s.exits = append(s.exits, e)
}

// marked reports whether b is entered straight from a test of memory or of a
// call that answers yes or no.
func (s *solver) marked(b *ssa.BasicBlock) bool {
	return slices.ContainsFunc(b.Preds, func(pred *ssa.BasicBlock) bool {
		branch, ok := pred.Instrs[len(pred.Instrs)-1].(*ssa.If)
		if !ok {
			return false
		}
		c := s.Condition(branch.Cond)
		return inMemory(c) || c.Y == ident.True && !c.OnParams()
	})
}

// failsOutside reports whether b is entered straight from a test of the error of a
// call that is given nothing of f's receiver, and so says nothing of its lock.
func (f *Func) failsOutside(b *ssa.BasicBlock) bool {
	if len(b.Preds) != 1 {
		return false
	}
	branch, ok := b.Preds[0].Instrs[len(b.Preds[0].Instrs)-1].(*ssa.If)
	if !ok {
		return false
	}
	tested := f.Definition(f.Condition(branch.Cond).X.Root())
	if result, ok := tested.(*ssa.Extract); ok {
		tested = result.Tuple
	}
	call, ok := tested.(*ssa.Call)
	return ok && !slices.ContainsFunc(call.Operands(nil), func(v *ssa.Value) bool { return f.PathOf(*v).Base() == summary.Param(0).Path })
}

// exportHold names a lock by the result that leads to it, if it has no better name.
func (s *solver) exportHold(ret *ssa.Return, h summary.Hold) summary.Hold {
	path := summary.Export(h.Path)
	h.ByFunc = false
	for i, result := range ret.Results {
		v := values.Returned(ret, i)
		if at := s.PathOf(v); path != h.Path && h.Path.HasPrefix(at) {
			path = summary.Export(summary.Result(i).Join(h.Path.Steps(at.Depth())))
		}
		if _, isFunc := result.Type().Underlying().(*types.Signature); isFunc && s.PathOf(v) != ident.Nil {
			h.ByFunc = true
		}
	}
	h.Path, h.Fresh = path, false
	return h
}

func sameEffect(a, b summary.Outcome) bool {
	return sameSet(a.Holds, b.Holds, sameHold) && sameSet(a.MayHold, b.MayHold, sameHold) &&
		sameSet(a.Releases, b.Releases, func(a, b summary.Release) bool { return a.Lock == b.Lock && a.Maybe == b.Maybe })
}

// outcomes sums up the exits. Those that a caller cannot tell apart by
// arguments and results are collapsed into one.
func (f *Func) outcomes() []summary.Outcome {
	if !slices.ContainsFunc(f.exits, func(e exit) bool { return !e.Idle() }) {
		return nil
	}
	var all []summary.Outcome
	for _, e := range f.exits {
		f.Summary.Fallible = f.Summary.Fallible || e.failed && len(e.Releases) == 0 && f.failsOutside(e.ret.Block())
		if e.marked && len(e.Releases) == 0 && slices.ContainsFunc(f.exits, func(e exit) bool { return len(e.Releases) > 0 }) {
			e.When = e.When.Keep(onParams) // the field may well say that the lock is released
		}
		if !slices.ContainsFunc(all, func(o summary.Outcome) bool { return sameEffect(o, e.Outcome) && o.When.Within(e.When) }) {
			all = append(all, e.Outcome)
		}
	}
	if outcomes := simplify(separate(all)); !f.pkg.Program.Exceeds(bound.States, len(outcomes)) {
		return outcomes
	}
	return []summary.Outcome{collapse(all)}
}

// separate gives the outcomes that can be confused one effect, and keeps their guards.
func separate(rest []summary.Outcome) (separated []summary.Outcome) {
	for len(rest) > 0 {
		group := []summary.Outcome{rest[0]}
		rest = rest[1:]
		for i := 0; i < len(group); i++ {
			distinct := func(o summary.Outcome) bool { return o.When.Contradicts(group[i].When) }
			group = append(group, filter(rest, func(o summary.Outcome) bool { return !distinct(o) })...)
			rest = filter(rest, distinct)
		}
		effect := collapse(group)
		for _, o := range group {
			effect.When = o.When
			separated = append(separated, effect)
		}
	}
	return separated
}

// simplify merges outcomes with one effect, where what their guards have in
// common still tells them from all others.
func simplify(all []summary.Outcome) (kept []summary.Outcome) {
	for _, o := range all {
		i := slices.IndexFunc(kept, func(k summary.Outcome) bool {
			return sameEffect(k, o) && !slices.ContainsFunc(all, func(other summary.Outcome) bool {
				return !sameEffect(other, o) && !other.When.Contradicts(k.When.Common(o.When))
			})
		})
		if i >= 0 {
			kept[i].When = kept[i].When.Common(o.When)
		} else {
			kept = append(kept, o)
		}
	}
	if len(kept) == 1 {
		kept[0].When = nil
	}
	return kept
}

// collapse returns one outcome that allows for all: it holds what all hold,
// and may release what any releases.
func collapse(all []summary.Outcome) (one summary.Outcome) {
	for _, o := range all {
		for _, h := range o.Holds {
			if h.Many || !slices.ContainsFunc(all, func(o summary.Outcome) bool { return !has(o.Holds, h, sameHold) }) {
				one.Holds = union(one.Holds, []summary.Hold{h}, sameHold)
			} else {
				one.MayHold = union(one.MayHold, []summary.Hold{h}, sameHold)
			}
		}
		one.MayHold = union(one.MayHold, o.MayHold, sameHold)
		for _, r := range o.Releases {
			r.Maybe = slices.ContainsFunc(all, func(o summary.Outcome) bool {
				return !slices.ContainsFunc(o.Releases, func(sure summary.Release) bool { return sure.Lock == r.Lock && !sure.Maybe })
			})
			one.Releases = union(one.Releases, []summary.Release{r}, sameRelease)
		}
	}
	return one
}
