package analyzer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Join puts the results of a program's packages together, and adds the findings
// that no one package sees. The packages must have been analyzed in one process,
// by one analyzer.
func Join(results []*Result) *Program {
	program := &Program{}
	if len(results) == 0 {
		return program
	}
	for _, r := range results {
		program.Findings = append(program.Findings, r.Findings...)
	}
	j := newJoin(results)
	program.Findings = distinct(append(program.Findings, j.findings()...))
	program.Unused = distinct(j.unused())
	edges := j.edges()
	program.Edges, program.Orders = publicEdges(edges), j.orders(edges)
	return program
}

func distinct(findings []Finding) []Finding {
	slices.SortStableFunc(findings, compareFindings)
	return slices.CompactFunc(findings, func(a, b Finding) bool {
		return a.Position == b.Position && a.Check == b.Check && slices.Equal(a.Locks, b.Locks) && (a.Check != Directive || a.Message == b.Message)
	})
}

// A join is a package that imports all the named ones.
type join struct {
	scope
	parts  []*part
	roots  map[string]*part // of the variants of a package, the one with its tests
	units  []*summary.Unit
	links  *link.Links
	blamed []summary.Edge
}

func newJoin(results []*Result) *join {
	j := &join{roots: map[string]*part{}}
	for _, r := range results {
		p := r.part
		if old := j.roots[p.path]; old == nil || old.files < p.files {
			j.roots[p.path] = p
		}
		j.parts = append(j.parts, p)
		j.imports = append(j.imports, imported{sees: maps.Clone(p.sees)})
		j.imports[len(j.imports)-1].sees[p.path] = p.parcel
	}
	j.config = j.parts[0].config
	j.mine = func(s *summary.Site) bool { return j.roots[s.Pkg] != nil && s.Pos().IsValid() }
	j.open()
	return j
}

func (j *join) open() {
	all := j.imports.all()
	for path, p := range j.roots {
		all[path] = p.parcel
	}
	var shared []*summary.Unit
	for _, parcel := range all.sorted() {
		if u, err := parcel.Open(); err == nil { // the packages that import it have reported an error
			j.units = append(j.units, u)
			shared = append(shared, importable(u, j.roots[u.Path] != nil && j.roots[u.Path].main))
		}
	}
	j.world = summary.NewWorld(known.Library{}, append(shared, summary.NewUnit("", false)))
	for _, u := range shared {
		for _, o := range u.Orders {
			j.declared.Add(o)
		}
	}
}

// importable returns u without what only a command or a test does. Each of these
// is a program of its own, and has been checked with all that it can run.
func importable(u *summary.Unit, main bool) *summary.Unit {
	apart := func(s *summary.Site) bool { return main || s == nil || inTest(s) }
	shared := *u
	shared.Edges = slices.DeleteFunc(slices.Clone(u.Edges), func(e summary.Edge) bool { return !e.Blamed && (apart(e.To.Trace.Site) || inTest(e.To.Trace.Last())) })
	shared.Pending = slices.DeleteFunc(slices.Clone(u.Pending), func(e summary.Effect) bool { return apart(e.Trace.Site) })
	shared.Bindings = slices.DeleteFunc(slices.Clone(u.Bindings), func(b summary.Binding) bool { return b.Kind == summary.Callable && apart(b.Site) })
	shared.Orders = slices.DeleteFunc(slices.Clone(u.Orders), func(o summary.Order) bool { return main || strings.HasSuffix(o.Position.Filename, testSuffix) })
	return &shared
}

const testSuffix = "_test.go"

func inTest(s *summary.Site) bool { return strings.HasSuffix(s.Position.Filename, testSuffix) }

func (j *join) findings() (findings []Finding) {
	j.links = link.Link(j.world, nil, j.imports.together)
	j.checkRelocks(j.links.Relocks)
	j.blamed = j.checkCycles(j.links.Edges)
	for _, r := range j.sorted() {
		if !j.hides(r) {
			findings = append(findings, r.Finding)
		}
	}
	return findings
}

func (j *join) hides(r report) (hidden bool) {
	for _, p := range j.parts {
		hidden = p.path == r.pkg && p.silence.hides(r) || hidden
	}
	return hidden
}

func (j *join) unused() (findings []Finding) {
	used := map[ignoreKey]bool{}
	for _, p := range j.parts {
		for i, ignore := range p.silence.ignores {
			used[p.silence.key(ignore)] = used[p.silence.key(ignore)] || p.silence.used[i]
		}
	}
	for _, p := range j.parts {
		findings = append(findings, p.silence.idle(j.config, used)...)
	}
	return findings
}

// A placedEdge is an edge with the package whose analysis found it.
type placedEdge struct {
	summary.Edge
	pkg     string
	inCycle bool
}

// edges returns those of the named packages, and those that only the join has.
func (j *join) edges() (edges []placedEdge) {
	blamed := blamedIn(append(slices.Clone(j.units), &summary.Unit{Lists: summary.Lists{Edges: j.blamed}}))
	cyclic := maps.Clone(j.cyclic)
	add := func(pkg string, found []*link.Edge) {
		for _, e := range found {
			edges = append(edges, placedEdge{Edge: e.Edge, pkg: pkg})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(j.roots)) {
		add(path, j.roots[path].edges)
		maps.Copy(cyclic, j.roots[path].cyclic)
	}
	add("", j.links.Edges)
	for i := range edges {
		e := &edges[i]
		e.Blamed = e.Blamed || blamed[idOf(&e.Edge)]
		e.inCycle = e.Blamed || cyclic[[2]summary.Node{e.From.Node, e.To.Node}]
	}
	return edges
}

func publicEdges(edges []placedEdge) (public []Edge) {
	slices.SortStableFunc(edges, func(a, b placedEdge) int {
		return cmp.Or(a.From.Class.Compare(b.From.Class), a.To.Class.Compare(b.To.Class), a.To.Trace.Compare(b.To.Trace))
	})
	for i := range edges {
		e := &edges[i]
		public = append(public, Edge{
			From: classOf(e.From.Class), To: classOf(e.To.Class),
			FromShared: e.From.Mode == summary.Read, ToShared: e.To.Mode == summary.Read,
			Held: chainOf(e.From.Trace), Taken: chainOf(e.To.Trace),
			InOrder: e.Ordered, Implied: e.Implied, InCycle: e.inCycle, Inverted: e.Blamed,
		})
	}
	return public
}
