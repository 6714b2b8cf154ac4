package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// turn starts another turn of the loop at head. A lock that is named by a value
// of the last turn keeps a name only if a φ carries that value over, as in
// hand-over-hand locking; else it becomes one of many.
func (s *solver) turn(head *ssa.BasicBlock, phis []*ssa.Phi, edge int, st *state) {
	st.facts = st.facts.Keep(func(c summary.Cond) bool {
		return !s.varies(c.X, head) && !s.varies(c.Y, head) && (!inMemory(c) || !s.retested(c, head))
	})
	st.spent = filter(st.spent, func(r summary.Release) bool { return !s.varies(r.Path, head) })
	st.rename(func(p ident.Path) (ident.Path, bool) {
		if !s.varies(p, head) {
			return p, false
		}
		for _, phi := range phis {
			if from := s.PathOf(phi.Edges[edge]); p.HasPrefix(from) && from.Kind() != ident.Const {
				return s.PathOf(phi).Join(p.Steps(from.Depth())), false
			}
		}
		return summary.Export(p), true
	})
}

// retested reports whether the loop at head ends on a test of c's subject, and
// so expects it to change.
func (s *solver) retested(c summary.Cond, head *ssa.BasicBlock) bool {
	body := s.graph.loops[head]
	return slices.ContainsFunc(body, func(b *ssa.BasicBlock) bool {
		branch, ok := b.Instrs[len(b.Instrs)-1].(*ssa.If)
		return ok && s.Condition(branch.Cond).X == c.X && !within(b.Succs, body, func(a, b *ssa.BasicBlock) bool { return a == b })
	})
}

// rename gives each lock of st the path that to returns.
func (st *state) rename(to func(ident.Path) (path ident.Path, many bool)) {
	moves := func(p ident.Path) bool {
		path, _ := to(p)
		return path != p
	}
	st.spent = filter(st.spent, func(r summary.Release) bool { return !moves(r.Path) })
	if slices.ContainsFunc(st.held, func(h summary.Hold) bool { return moves(h.Path) }) {
		old := st.held
		st.held = nil
		for _, h := range old {
			path, many := to(h.Path)
			h.Path, h.Many = path, h.Many || many
			st.held = union(st.held, []summary.Hold{h}, sameHold)
		}
	}
	for _, list := range []*[]summary.Release{&st.released, &st.maybe} {
		for _, r := range *list {
			if moves(r.Path) {
				*list = filter(*list, func(other summary.Release) bool { return other.Lock != r.Lock })
				r.Path, r.Maybe = summary.Export(r.Path), true
				st.maybe = union(st.maybe, []summary.Release{r}, sameRelease)
			}
		}
	}
}

// findDrains finds the loops that only release, one lock in each turn. Nothing
// shows that such a loop runs as often as the one that took the locks, so it
// counts as releasing them all at once.
func (s *solver) findDrains() {
	if !s.changing {
		return
	}
	s.drains = map[*ssa.BasicBlock][]summary.Release{}
	for head, body := range s.graph.loops {
		var holds []summary.Hold
		var releases []summary.Release
		for _, b := range body {
			for _, instr := range b.Instrs {
				if site := s.at[instr]; site != nil && !site.Deferred() {
					holds, releases = append(holds, site.Holds()...), append(releases, site.releases()...)
				}
			}
		}
		s.drains[head] = filter(releases, func(r summary.Release) bool {
			return (s.varies(r.Path, head) || !r.Path.Exact()) &&
				!slices.ContainsFunc(holds, func(h summary.Hold) bool { return s.pkg.Program.MayBeSame(h.Path, r.Path) })
		})
	}
}

// drain releases every lock that r may stand for. One with a name of its own
// is left to the release that names it, if there is any.
func (s *solver) drain(st *state, r summary.Release) {
	r.Path, r.Maybe = summary.Export(r.Path), true
	found := false
	st.held = filter(st.held, func(h summary.Hold) bool {
		if !s.pkg.Program.MayBeSame(h.Path, r.Path) || !h.Many && s.named(h.Lock, r.Trace.Site) {
			return true
		}
		found = true
		s.pkg.Program.Assume(assume.LoopReleasesAll)
		s.pair(h, r)
		return false
	})
	if !found && !slices.ContainsFunc(s.Sites, func(site *Site) bool { return site.takesLike(r.Path) }) {
		st.maybe = union(st.maybe, []summary.Release{r}, sameRelease)
	}
	st.mayHold(summary.Hold{Lock: r.Lock, Trace: r.Trace, Many: true}, true)
	if s.recording {
		s.drained = union(s.drained, []summary.Release{r}, sameRelease)
	}
}

// named reports whether some site other than except releases exactly l.
func (s *solver) named(l summary.Lock, except *summary.Site) bool {
	return slices.ContainsFunc(s.Sites, func(site *Site) bool {
		return slices.ContainsFunc(site.releases(), func(r summary.Release) bool { return r.Lock == l && r.Trace.Site != except })
	})
}

func (s *Site) takesLike(path ident.Path) bool {
	return slices.ContainsFunc(s.Holds(), func(h summary.Hold) bool { return s.Func.pkg.Program.MayBeSame(h.Path, path) })
}
