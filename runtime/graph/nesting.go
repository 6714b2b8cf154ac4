package graph

import (
	"cmp"
	"slices"
)

// A Nesting is the edges of the order graph that run between two groups of
// like locks. Edge is one of them, and its From and To stand for the groups.
type Nesting struct {
	Edge
	// More counts the other edges.
	More int
	// OnCycle says that Edge is part of a cycle or a reread.
	OnCycle bool
}

// Nestings returns the order graph in a size that a person can read, with the
// edges of the given reports marked and first. Locks are alike if they have the
// same name and class, or have neither and are taken at a common site. The
// locks of a report stay apart.
func (s Snapshot) Nestings(cycles []Report) []Nesting {
	n := nester{locks: s.Index(), alike: Partition[LockID]{}, apart: map[LockID]bool{}, place: map[[2]LockID]int{}}
	for _, r := range cycles {
		for _, e := range r.Edges {
			n.apart[e.From], n.apart[e.To] = true, true
			n.add(e, true)
		}
	}
	n.groupLocks(s.Edges)
	for _, e := range s.Edges {
		n.add(e, false)
	}
	for i := range n.nestings {
		n.nestings[i].More = max(n.nestings[i].More-1, 0)
	}
	slices.SortStableFunc(n.nestings, n.compare)
	return n.nestings
}

type nester struct {
	locks    LockIndex
	alike    Partition[LockID]
	apart    map[LockID]bool
	place    map[[2]LockID]int
	nestings []Nesting
}

func (n *nester) groupLocks(edges []Edge) {
	type likeness struct {
		name, class, pkg string
		site             Frame
	}
	first := map[likeness]LockID{}
	join := func(id LockID, stack Stack) {
		l := n.locks[id]
		like := likeness{name: l.Name, class: l.Class, pkg: l.Package}
		if like == (likeness{}) {
			like.site = stack.Site()
		}
		if n.apart[id] || like == (likeness{}) {
			return
		}
		if other, seen := first[like]; !seen {
			first[like] = id
		} else {
			a, b := n.alike.Find(id), n.alike.Find(other)
			n.alike.Union(min(a, b), max(a, b))
		}
	}
	for _, e := range edges {
		join(e.From, e.FromStack)
		join(e.To, e.ToStack)
	}
}

// add files an edge under its nesting. Until Nestings corrects it, More counts
// all of the snapshot's edges there.
func (n *nester) add(e Edge, onCycle bool) {
	e.From, e.To = n.alike.Find(e.From), n.alike.Find(e.To)
	i, seen := n.place[[2]LockID{e.From, e.To}]
	if !seen {
		i = len(n.nestings)
		n.place[[2]LockID{e.From, e.To}] = i
		n.nestings = append(n.nestings, Nesting{Edge: e, OnCycle: onCycle})
	}
	nesting := &n.nestings[i]
	if !onCycle {
		nesting.More++
	}
	if !nesting.OnCycle && telling(e) > telling(nesting.Edge) {
		nesting.Edge = e
	}
}

// telling ranks the edges of one nesting by how well each stands for it.
func telling(e Edge) int {
	switch {
	case e.Origin == Exercised:
		return 3
	case e.Origin == Unexpected:
		return 2
	case !e.InOrder:
		return 1
	}
	return 0
}

// compare keeps the edges of cycles first and in their order, and sorts the rest by name.
func (n *nester) compare(a, b Nesting) int {
	switch {
	case a.OnCycle && b.OnCycle:
		return 0
	case a.OnCycle:
		return -1
	case b.OnCycle:
		return 1
	}
	name := func(id LockID) string { return n.locks.Get(id).String() }
	return cmp.Or(cmp.Compare(name(a.From), name(b.From)), cmp.Compare(name(a.To), name(b.To)))
}
