package graph

import "slices"

// maxSteps bounds the search for all of a snapshot's cycles to under a second.
const maxSteps = 1 << 25

// Cycles returns the snapshot's cycle and reread reports, and then reports of
// the other cycles in its order graph that can deadlock, as [Order.Cycle]
// defines them. They are merged by call site: there are just enough to show
// every pair of sites that is on a cycle. Complete is false if the graph was
// too tangled to search to the end.
func (s Snapshot) Cycles() (reports []Report, complete bool) {
	reports = slices.DeleteFunc(slices.Clone(s.Reports), func(r Report) bool {
		return r.Kind != Cycle && r.Kind != Reread || r.Withdrawn || len(r.Edges) == 0
	})
	if s.Classes {
		return reports, true
	}
	o, shown := NewOrder(s.Locks, s.Edges), map[sitePair]bool{}
	for _, r := range reports {
		o.mark(shown, r.Edges)
	}
	for _, e := range s.Edges {
		// Every cycle has an edge that is not from InOrder, and is found from there.
		if e.InOrder || !o.cyclic(e) || shown[o.sites(e)] {
			continue
		}
		if o.search.steps > maxSteps {
			return reports, false
		}
		if r := (Report{Kind: Cycle, Time: s.Time, Edges: o.Cycle(e)}); r.Edges != nil {
			o.mark(shown, r.Edges)
			r.describe(o.locks.Get)
			reports = append(reports, r)
		}
	}
	return reports, true
}

func (o *Order) mark(shown map[sitePair]bool, edges []Edge) {
	for _, e := range edges {
		shown[o.sites(e)] = true
	}
}

// A sitePair identifies the code behind an edge.
type sitePair [2]struct {
	site       Frame
	pkg, class string
	// lock stands in for a site that is unknown.
	lock LockID
}

func (o *Order) sites(e Edge) (pair sitePair) {
	for i, id := range []LockID{e.From, e.To} {
		end := &pair[i]
		end.site = []Stack{e.FromStack, e.ToStack}[i].Site()
		end.pkg, end.class = o.locks[id].Package, o.locks[id].Class
		if end.site == (Frame{}) {
			end.lock = id
		}
	}
	return pair
}
