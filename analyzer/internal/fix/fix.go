// Package fix suggests rewriting hand-written nestings to lock.InOrder.
//
// InOrder may take its locks in either order, so rewriting one nesting of a
// pair and leaving another can create the deadlock it was meant to cure. A
// fix is therefore all or nothing for a group: the classes that are taken
// together, directly or through one another. A group gets its fix only if
//
//   - every nesting within it is a run: locks taken back to back and released
//     together (run.go);
//   - no other package can take its locks (private.go), or nest under them; and
//   - no chain of nestings leaves the group and comes back, which would close
//     a cycle once the order within the group is free.
package fix

import (
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// A Hold is a lock of some class, and where a function takes it: any position
// within the call that does so, in that function's own body.
type Hold[C comparable] struct {
	Class C
	Pos   token.Pos
}

// A Nesting is an edge of the order graph: Inner is taken while Outer is held.
type Nesting[C comparable] struct {
	Outer, Inner Hold[C]
	Ordered      bool // both are taken by one call of lock.InOrder
}

// InOrder returns the safe fixes, keyed by the Inner.Pos of the nestings that
// they rewrite. The nestings of one group share one fix.
//
// The nestings must be all that the package's functions make, reported or not.
// The open holds are those under which unseen code can run: they outlast their
// function, or span a call that could not be resolved.
func InOrder[C comparable](pass *analysis.Pass, nestings []Nesting[C], open []Hold[C]) map[token.Pos]analysis.SuggestedFix {
	src := newSource(pass)
	p := planner[C]{runs: src.runs(), groups: graph.Partition[C]{}, unsafe: make(map[C]bool)}
	if len(p.runs) == 0 {
		return nil
	}
	p.group(nestings)
	p.rejectOpen(open)
	p.rejectCycles(nestings)

	fixes := make(map[token.Pos]analysis.SuggestedFix)
	for _, members := range p.safeGroups(nestings) {
		runs := make(map[*run]bool)
		for _, n := range members {
			runs[p.runOf(n)] = true
		}
		if fix, ok := src.rewrite(slices.SortedFunc(maps.Keys(runs), byPosition)); ok {
			for _, n := range members {
				fixes[n.Inner.Pos] = fix
			}
		}
	}
	return fixes
}

// A planner sorts classes into groups, and finds those that are unsafe to fix.
type planner[C comparable] struct {
	runs   []*run
	groups graph.Partition[C]
	unsafe map[C]bool // by leader
}

// runOf returns the run that makes n, or nil.
func (p *planner[C]) runOf(n Nesting[C]) *run {
	for _, r := range p.runs {
		if outer := r.index(n.Outer.Pos); 0 <= outer && outer < r.index(n.Inner.Pos) {
			return r
		}
	}
	return nil
}

// interchangeable reports whether the two locks of n will be taken in no fixed
// order once every fix is applied.
func (p *planner[C]) interchangeable(n Nesting[C]) bool {
	return n.Ordered || p.runOf(n) != nil
}

func (p *planner[C]) group(nestings []Nesting[C]) {
	for _, n := range nestings {
		if p.interchangeable(n) {
			p.groups.Union(n.Outer.Class, n.Inner.Class)
		}
	}
}

// rejectOpen rejects groups with a lock under which unseen code could take
// another of the group. Under a run that holds them all, it could not.
func (p *planner[C]) rejectOpen(open []Hold[C]) {
	for _, hold := range open {
		group := p.groups.Find(hold.Class)
		holdsAll := func(r *run) bool { return r.index(hold.Pos) >= 0 && r.classes() == p.size(group) }
		if !slices.ContainsFunc(p.runs, holdsAll) {
			p.unsafe[group] = true
		}
	}
}

// size returns the number of classes in a group.
func (p *planner[C]) size(group C) int {
	size := 1
	for class := range p.groups {
		if p.groups.Find(class) == group {
			size++
		}
	}
	return size
}

// rejectCycles rejects groups that reach themselves through nestings that no
// fix rewrites. All groups count as fixed, since a driver applies all at once.
func (p *planner[C]) rejectCycles(nestings []Nesting[C]) {
	cyclic := graph.Components(func(yield func(from, to C) bool) {
		for _, n := range nestings {
			if !p.interchangeable(n) && !yield(p.groups.Find(n.Outer.Class), p.groups.Find(n.Inner.Class)) {
				return
			}
		}
	})
	for group := range cyclic {
		p.unsafe[group] = true
	}
}

// safeGroups returns the nestings to rewrite, by the leader of their group.
func (p *planner[C]) safeGroups(nestings []Nesting[C]) map[C][]Nesting[C] {
	groups := make(map[C][]Nesting[C])
	for _, n := range nestings {
		if group := p.groups.Find(n.Outer.Class); !p.unsafe[group] && p.runOf(n) != nil {
			groups[group] = append(groups[group], n)
		}
	}
	return groups
}
