package page

import (
	"net/url"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// maxDrawn is the largest order graph whose picture is part of the page. In a larger
// one, a reader sees only lines.
const maxDrawn = 30

// order is the page's section on the order graph.
type order struct {
	Learning bool
	// CycleCount and Size are of the whole graph; the lists are of what was searched for.
	CycleCount, Size int
	Cycles           paged[card]
	Nestings         paged[nestingRow]
	// Incomplete says that the search for cycles gave up.
	Incomplete bool

	// Sought is what the reader searches for, and Found how many locks match.
	Sought string
	Found  int
	// Kept is what the search form passes on.
	Kept url.Values
	// Near is set if the search has found one lock.
	Near *neighbourhood

	// Picture is the address at which Graphviz draws the graph, or the part near one
	// lock, and Command draws that elsewhere. Small says that it fits on the page.
	Picture, Command string
	Small            bool
}

// A neighbourhood is a lock, those that are held while it is taken, and those taken under it.
type neighbourhood struct {
	Lock         string
	Above, Below list[neighbour]
}

type neighbour struct {
	Name, Link string
	OnCycle    bool
}

type nestingRow struct {
	ID       string
	From, To step
	OnCycle  bool
	// Pairs counts the pairs of instances that the row stands for.
	Pairs int
}

// An orderBuilder makes that section.
type orderBuilder struct {
	builder
	locks graph.LockIndex
}

func (b builder) order() order {
	cycles, complete := b.verdict.Cycles()
	nestings, ob := b.Nestings(cycles), orderBuilder{b, b.Index()}
	o := order{
		Learning: b.Learning, CycleCount: len(cycles), Size: len(nestings), Incomplete: !complete,
		Sought: b.query.lock, Kept: changed(b.query.values, "lock", "", "list", "", "from", ""),
		Small: b.query.lock == "" && len(nestings) <= maxDrawn,
	}
	drawn := b.query
	if drawn.lock = ""; o.Sought != "" {
		found := ob.find(o.Sought, nestings)
		cycles, nestings = ob.touching(found, cycles, nestings)
		if o.Found = len(found); o.Found == 1 {
			o.Near, drawn.lock = ob.neighbourhood(found[0], nestings), found[0]
		}
	}
	o.Picture, o.Command = drawn.link("format", "svg", "graph", "order", "lock", drawn.lock, "v", fingerprint(nestings)), drawn.drawCommand()
	o.Cycles, o.Nestings = b.cards("cycles", cycles), paginate(b.query, "orders", nestings, maxRows, ob.row)
	return o
}

func (b orderBuilder) name(id graph.LockID) string { return b.locks.Get(id).String() }

// linkTo leads to a lock's neighbourhood.
func (b orderBuilder) linkTo(name string) string {
	return b.query.view("lock", name, "list", "", "from", "") + "#order"
}

// find returns the name that is sought, or else all that contain it, sorted.
func (b orderBuilder) find(sought string, nestings []graph.Nesting) (names []string) {
	part := strings.ToLower(strings.TrimSpace(sought))
	for _, n := range nestings {
		for _, name := range []string{b.name(n.From), b.name(n.To)} {
			if name == sought {
				return []string{name}
			}
			if strings.Contains(strings.ToLower(name), part) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// touching keeps the cycles and nestings that have one of those locks.
func (b orderBuilder) touching(names []string, cycles []graph.Report, nestings []graph.Nesting) ([]graph.Report, []graph.Nesting) {
	touches := func(e graph.Edge) bool {
		_, from := slices.BinarySearch(names, b.name(e.From))
		_, to := slices.BinarySearch(names, b.name(e.To))
		return from || to
	}
	return slices.DeleteFunc(slices.Clone(cycles), func(r graph.Report) bool { return !slices.ContainsFunc(r.Edges, touches) }),
		slices.DeleteFunc(nestings, func(n graph.Nesting) bool { return !touches(n.Edge) })
}

func (b orderBuilder) neighbourhood(lock string, nestings []graph.Nesting) *neighbourhood {
	var above, below []neighbour
	add := func(to *[]neighbour, name string, onCycle bool) {
		if !slices.ContainsFunc(*to, func(n neighbour) bool { return n.Name == name }) {
			*to = append(*to, neighbour{name, b.linkTo(name), onCycle})
		}
	}
	for _, n := range nestings {
		if b.name(n.To) == lock {
			add(&above, b.name(n.From), n.OnCycle)
		}
		if b.name(n.From) == lock {
			add(&below, b.name(n.To), n.OnCycle)
		}
	}
	return &neighbourhood{lock, head(above, maxDrawn), head(below, maxDrawn)}
}

func (b orderBuilder) row(n graph.Nesting) nestingRow {
	from, to := b.name(n.From), b.name(n.To)
	ends := []step{
		{Lock: from, Link: b.linkTo(from), Aside: forReading(n.FromMode), Stack: n.FromStack},
		{Lock: to, Link: b.linkTo(to), Aside: forReading(n.ToMode), Stack: n.ToStack},
	}
	if n.InOrder {
		ends[1].Verb = "InOrder"
	}
	s := b.scope.child("nesting", n.From, n.To)
	s.identify(ends)
	return nestingRow{ID: s.id, From: ends[0], To: ends[1], OnCycle: n.OnCycle, Pairs: n.More + 1}
}

// fingerprint changes with the graph, and only then does a refresh draw it anew.
func fingerprint(nestings []graph.Nesting) string {
	var edges []any
	for _, n := range nestings {
		edges = append(edges, n.From, n.To, n.OnCycle)
	}
	return digest(edges...)
}
