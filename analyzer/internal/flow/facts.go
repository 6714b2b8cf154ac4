package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
	"github.com/lockgraph/lockgraph/analyzer/internal/values"
)

// findTested picks the subjects that are looked at more than once. Remembering
// any other, or any after its last use, would only keep states apart.
func (s *solver) findTested() {
	if !s.changing {
		return
	}
	uses, last := map[ident.Path]int{}, map[ident.Path]int{}
	for _, b := range s.graph.order {
		for _, instr := range b.Instrs {
			until := s.graph.until[b.Index]
			switch instr.(type) {
			case *ssa.Defer, *ssa.Alloc: // it may be read when the function returns
				until = len(s.graph.order)
			}
			s.subjects(instr, func(p ident.Path, tests int) { uses[p], last[p] = uses[p]+tests, max(last[p], until) })
		}
	}
	s.tested = map[ident.Path]int{}
	for subject, n := range uses {
		if n > 1 && subject.Exact() && subject.Kind() != ident.Const && !s.Volatile(subject) {
			s.tested[subject] = last[subject] + 1
		}
	}
}

// subjects calls mention for what instr tests, assigns, passes on or returns.
func (s *solver) subjects(instr ssa.Instruction, mention func(p ident.Path, tests int)) {
	var passed []ssa.Value
	use := func(p ident.Path) { mention(p, 1) }
	switch instr := instr.(type) {
	case *ssa.If:
		c := s.Condition(instr.Cond)
		use(c.X)
		use(c.Y)
	case *ssa.Phi:
		use(s.Local(instr))
		passed = instr.Edges
	case *ssa.Alloc:
		use(s.Local(instr))
	case *ssa.Store:
		passed = []ssa.Value{instr.Val}
	case *ssa.Return:
		for i := range instr.Results {
			passed = append(passed, values.Returned(instr, i))
		}
	case ssa.CallInstruction:
		passed = instr.Common().Args
	}
	for _, v := range passed {
		if values.IsBool(v.Type()) {
			use(s.Condition(v).X)
		} else if values.IsError(v.Type()) {
			use(s.Subject(v))
		} else {
			mention(s.Subject(v), 0)
		}
	}
	if site := s.at[instr]; site != nil {
		for _, o := range site.outcomes {
			when, _ := s.Refine(nil, o.When)
			for _, c := range when {
				use(c.X)
				use(c.Y)
			}
		}
	}
}

// inMemory reports whether another goroutine or a callee can change the answer.
func inMemory(c summary.Cond) bool {
	shared := func(p ident.Path) bool { return p.Depth() > 0 || p.Kind() == ident.Global }
	return shared(c.X) || shared(c.Y)
}

// assume takes one side of a branch, and reports whether st allows it.
//
// A field that is tested twice is trusted to agree with itself only where that
// tells states apart: with one state, the second test is a double check.
func (s *solver) assume(st *state, branch *ssa.If, taken bool) bool {
	c := s.Condition(branch.Cond)
	if !taken {
		c = c.Not()
	}
	holds, known := st.facts.Decide(c)
	if known && (holds || !inMemory(c) || s.pkg.Program.Assuming(assume.StableField, s.mixed)) {
		return holds
	}
	if known {
		st.forget(c.X)
	}
	s.remember(st, c)
	return true
}

func (s *solver) remember(st *state, c summary.Cond) {
	worth := s.tested[c.X] > 0 && (c.Y.Kind() == ident.Const || s.tested[c.Y] > 0) || c.X.Kind() == ident.Const && s.tested[c.Y] > 0
	if !worth && (!c.OnParams() || s.Volatile(c.X) || s.Volatile(c.Y)) {
		return
	}
	st.facts = st.facts.And(c)
}

// askAgain forgets the last answer of a call such as TryLock. It is spelt like
// a getter, but its answer says what it has done this time.
func (s *solver) askAgain(call *ssa.Call, site *Site, states []state) {
	if site == nil || len(site.outcomes) < 2 {
		return
	}
	for i := range states {
		states[i].forget(s.Subject(call))
	}
	s.mixed = true
}

// forget drops what is known of the variable at path, and of its parts.
func (st *state) forget(path ident.Path) {
	st.facts = st.facts.Keep(func(c summary.Cond) bool { return !c.X.HasPrefix(path) && !c.Y.HasPrefix(path) })
}

// known returns what facts say of v, as conditions on the subject as.
func (f *Func) known(facts summary.Guard, v ssa.Value, as ident.Path) (conds summary.Guard) {
	if values.IsBool(v.Type()) {
		if holds, known := facts.Decide(f.Condition(v)); known {
			return summary.Guard{summary.Equal(as, ident.True, holds)}
		}
		return nil
	}
	subject := f.Subject(v)
	switch {
	case subject.Kind() == ident.Const:
		return summary.Guard{summary.Equal(as, subject, true)}
	case values.NotNil(v):
		return summary.Guard{summary.Equal(as, ident.Nil, false)}
	}
	for _, c := range facts {
		if c.X == subject && c.Y.Kind() == ident.Const {
			conds = append(conds, c.With(as, c.Y))
		}
	}
	return conds
}

// write follows the making of a variable, or an assignment.
func (s *solver) write(instr ssa.Instruction, st *state) {
	if cell, ok := instr.(*ssa.Alloc); ok {
		if t, _ := ident.Deref(cell.Type()); values.IsBool(t) {
			s.assign(st, s.Local(cell), summary.Guard{summary.Equal(s.Local(cell), ident.True, false)})
		} else if values.Nilable(t) {
			s.assign(st, s.Local(cell), summary.Guard{summary.Equal(s.Local(cell), ident.Nil, true)})
		}
		return
	}
	store := instr.(*ssa.Store)
	at := s.Address(store.Addr)
	if cell, ok := store.Addr.(*ssa.Alloc); ok {
		at = s.Local(cell)
	} else if _, captured := store.Addr.(*ssa.FreeVar); captured {
		at = s.PathOf(store.Addr)
	}
	if at.IsZero() {
		return
	}
	s.assign(st, at, s.known(st.facts, store.Val, at))
	from := s.PathOf(store.Val)
	st.rename(func(p ident.Path) (ident.Path, bool) {
		switch {
		case from == at:
		case at.Depth() == 0 && s.PathOf(store.Addr) == at && p.HasPrefix(from) && from.Kind() != ident.Param:
			return at.Join(p.Steps(from.Depth())), false
		case p.HasPrefix(at):
			return ident.Path{}.Join(p.Steps(0)).Unkeyed(), false
		}
		return p, false
	})
}

func (s *solver) assign(st *state, at ident.Path, conds summary.Guard) {
	st.forget(at)
	for _, c := range conds {
		s.remember(st, c)
	}
}

// cross follows an edge: its φs take their values, and a new turn of a loop
// forgets the last.
func (s *solver) cross(from, to *ssa.BasicBlock, st *state) {
	edge := slices.Index(to.Preds, from)
	var phis []*ssa.Phi
	var conds summary.Guard
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		phis = append(phis, phi)
		if counter := s.graph.loops[to] != nil && !values.IsBool(phi.Type()) && !values.Nilable(phi.Type()); !counter {
			conds = append(conds, s.known(st.facts, phi.Edges[edge], s.Local(phi))...)
		}
		if _, pointer := ident.Deref(phi.Type()); pointer && slices.ContainsFunc(st.held, func(h summary.Hold) bool { return h.Path.HasPrefix(s.PathOf(phi.Edges[edge])) }) {
			conds = conds.And(summary.Equal(s.Local(phi), ident.Nil, false)) // or the lock could not have been taken through it
		}
	}
	if s.graph.back(from, to) {
		s.turn(to, phis, edge, st)
	} else {
		for _, r := range s.drains[to] {
			s.drain(st, r)
		}
	}
	for _, c := range conds {
		s.remember(st, c)
	}
	rank := s.graph.rank[to.Index]
	st.facts = st.facts.Keep(func(c summary.Cond) bool { return c.OnParams() || max(s.tested[c.X], s.tested[c.Y]) > rank })
}
