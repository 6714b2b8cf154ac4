package flow

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

type progress uint8

const (
	waiting progress = iota
	running
	finished
)

// A solver runs the states of one function to a fixed point, and then once more
// to record what it finds.
type solver struct {
	*Func
	in        []stateSet // by rank
	pending   []bool
	tested    map[ident.Path]int // the subjects worth remembering, and the rank after their last use
	drains    map[*ssa.BasicBlock][]summary.Release
	recording bool
	changing  bool // some site changes what is held
	bottom    bool // calls of the function itself are taken not to return
	mixed     bool // the states of the current block differ in their locks
}

// solve finds the contexts of f's sites, and its outcomes. A caller that is
// being solved counts as leaving every lock as it was.
func (f *Func) solve() {
	if f.solved != waiting {
		return
	}
	f.solved = running
	defer f.pkg.Program.Note(&f.Notes)()
	f.graph = newGraph(f.SSA)
	f.Summary.Recovers = f.recoversItself()
	f.findSites()
	if slices.ContainsFunc(f.Sites, (*Site).changes) && slices.ContainsFunc(f.Sites, (*Site).recursive) {
		f.run(true)
		for _, site := range filter(f.Sites, (*Site).recursive) {
			site.resolve()
		}
	}
	f.run(false)
	f.Summary.Stops, f.Summary.Runs, f.Summary.Slow = f.stops(), f.runsOnce(), f.slow()
	f.solved = finished
}

// stops reports whether no path returns, by itself or by recovering from a panic.
func (f *Func) stops() bool {
	return !f.returns && len(f.retaken) == 0 && !slices.ContainsFunc(f.Sites, func(s *Site) bool { return s.Deferred() && (s.recovers || s.open) })
}

// runsOnce finds the func parameter that every path calls exactly once, with
// f's locks as they were on entry and are on return.
func (f *Func) runsOnce() int {
	sites := filter(f.Sites, func(s *Site) bool { return s.runs > 0 })
	if len(sites) == 0 || len(f.Summary.Outcomes) > 0 || len(*f.Param(sites[0].runs - 1).Referrers()) != len(sites) {
		return 0
	}
	// For each block, bit n is set if some path to it has made n calls.
	calls := map[*ssa.BasicBlock]uint8{f.SSA.Blocks[0]: 1}
	for _, b := range f.graph.order {
		for _, s := range filter(sites, func(s *Site) bool { return s.Instr.Block() == b }) {
			if calls[b] != 1 || s.Looped() || s.runs != sites[0].runs {
				return 0
			}
			calls[b] = 2
		}
		if _, returns := b.Instrs[len(b.Instrs)-1].(*ssa.Return); returns && calls[b] != 2 {
			return 0
		}
		for _, next := range b.Succs {
			calls[next] |= calls[b]
		}
	}
	return sites[0].runs
}

func (s *Site) recursive() bool {
	call, ok := s.Instr.(*ssa.Call)
	return ok && call.Call.StaticCallee() == s.Func.SSA
}

func (f *Func) run(bottom bool) {
	n := len(f.graph.order)
	s := solver{Func: f, in: make([]stateSet, n), pending: make([]bool, n), bottom: bottom}
	f.balance = balance{}
	for _, site := range f.Sites {
		site.Contexts = nil
		s.changing = s.changing || site.changes()
	}
	s.findTested()
	s.findDrains()
	s.converge()
	s.recording = true
	for rank := range s.in {
		s.block(rank)
	}
	f.Summary.Outcomes = f.outcomes()
}

func (s *solver) converge() {
	s.in[0].add(state{})
	s.pending[0] = true
	for rank := 0; rank < len(s.in); rank++ {
		if !s.pending[rank] {
			continue
		}
		s.in[rank].settle(s.pkg.Program)
		s.pending[rank] = false
		s.block(rank)
		if rank == len(s.in)-1 || !slices.Contains(s.pending[rank+1:], true) {
			rank = -1 // another sweep, for what came round the loops
		}
	}
}

// block runs the states that are new at the start of a block through it.
func (s *solver) block(rank int) {
	b, set := s.graph.order[rank], &s.in[rank]
	var states []state
	for i := range set.states {
		if st := &set.states[i]; !st.done || s.recording {
			st.done, states = true, append(states, *st)
		}
	}
	s.mixed = set.kinds > 1
	for _, instr := range b.Instrs {
		states = s.step(instr, states)
	}
	for _, st := range states {
		s.leave(b, st)
	}
}

func (s *solver) step(instr ssa.Instruction, states []state) []state {
	site := s.at[instr]
	switch instr := instr.(type) {
	case *ssa.Defer:
		s.deferCall(site, states)
		return states
	case *ssa.RunDefers:
		return s.runDefers(instr, states)
	case *ssa.Return:
		for _, st := range states {
			s.exit(instr, st)
		}
	case *ssa.Call:
		s.askAgain(instr, site, states)
	case *ssa.Alloc, *ssa.Store:
		for i := 0; s.changing && i < len(states); i++ {
			s.write(instr, &states[i])
		}
	}
	if site == nil {
		return states
	}
	return s.visit(site, token.NoPos, states)
}

func (s *solver) deferCall(site *Site, states []state) {
	for i := 0; site != nil && i < len(states); i++ {
		if states[i].postpone(site); i == 0 {
			site.guard = states[i].facts
		}
		site.guard = site.guard.Common(states[i].facts).Keep(onParams)
	}
}

func onParams(c summary.Cond) bool { return c.OnParams() }

func (s *solver) runDefers(instr *ssa.RunDefers, states []state) (after []state) {
	at := s.End()
	if last := instr.Block().Instrs[len(instr.Block().Instrs)-1]; last.Pos().IsValid() {
		at = last.Pos()
	}
	for _, st := range states {
		turn := []state{st}
		for i, site := range slices.Backward(st.defers) {
			for j := range turn {
				turn[j].defers = st.defers[:i]
			}
			turn = s.visit(site, at, turn)
		}
		after = append(after, turn...)
	}
	return after
}

// visit runs a site in each of the states.
func (s *solver) visit(site *Site, at token.Pos, states []state) []state {
	for i := range states {
		s.handOff(site, &states[i])
		if s.recording {
			site.reached(&states[i], at)
		}
	}
	if site.stops || s.bottom && site.recursive() {
		return nil
	}
	for i := range states {
		states[i].assumes |= site.assumes
	}
	if len(site.outcomes) == 0 {
		return states
	}
	var after stateSet
	for _, st := range states {
		for _, o := range site.outcomes {
			if next := st; s.apply(site, o, &next) {
				after.add(next)
			}
		}
	}
	after.settle(s.pkg.Program)
	s.mixed = s.mixed || after.kinds > 1
	return after.states
}

// reached records that the site runs in st.
func (s *Site) reached(st *state, at token.Pos) {
	facts, possible := s.Func.Refine(st.facts, s.guard)
	if !possible || len(s.Effects) == 0 {
		return
	}
	c := Context{Held: st.held, Facts: facts, At: at, Assumes: st.assumes, defers: st.defers}
	for _, r := range slices.Concat(st.released, st.maybe) {
		c.Released = append(c.Released, r.Lock)
	}
	for _, d := range st.mayHolds {
		if !d.local {
			c.MayHeld = append(c.MayHeld, d.Hold)
		}
	}
	for _, old := range s.Contexts {
		if old.At == at && sameSet(old.Held, c.Held, sameHold) && slices.Equal(old.Released, c.Released) && old.Facts.Within(facts) && old.Assumes&^c.Assumes == 0 {
			return
		}
	}
	s.Contexts = append(s.Contexts, c)
}

// leave passes st from the end of b to its successors.
func (s *solver) leave(b *ssa.BasicBlock, st state) {
	branch, _ := b.Instrs[len(b.Instrs)-1].(*ssa.If)
	for i, to := range b.Succs {
		next := st
		if branch != nil && !s.assume(&next, branch, i == 0) {
			continue
		}
		if s.changing {
			s.cross(b, to, &next)
		}
		if rank := s.graph.rank[to.Index]; !s.recording && s.in[rank].add(next) {
			s.pending[rank] = true
		}
	}
}
