package check

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A join is a package that imports all the named ones.
type join struct {
	*scope
	program Program
}

// Join checks the roots, and then the joint layer on top of them.
func Join(roots []*record.Record, joint *record.Layer, config Config) *Program {
	homes := map[string]*record.Record{}
	j := &join{scope: newChecker(config).newScope(joint, homes)}
	for _, r := range roots {
		if old := homes[r.Path]; old == nil || !old.Top().Test {
			homes[r.Path] = r // of the variants of a package, the one with its tests
		}
	}
	var findings []Finding
	for r := range j.roots() {
		findings = append(findings, j.record(r, homes)...)
		j.program.Gaps = append(j.program.Gaps, Gaps(r)...)
	}
	j.checkRelocks()
	j.checkCycles()
	j.program.Findings = distinct(append(findings, j.findings...))
	for r := range j.roots() {
		j.program.Unused = append(j.program.Unused, j.unused(r)...)
	}
	j.program.Unused, j.program.Failures = distinct(j.program.Unused), failures(roots)
	j.program.join = j
	return &j.program
}

// roots iterates over the named packages, in the order of their paths.
func (j *join) roots() iter.Seq[*record.Record] {
	return slices.Values(slices.SortedFunc(maps.Values(j.homes), func(a, b *record.Record) int { return cmp.Compare(a.Path, b.Path) }))
}

func failures(roots []*record.Record) (all []string) {
	for _, r := range record.Postorder(roots) {
		if r.Failure != "" && !slices.Contains(all, r.Failure) {
			all = append(all, r.Failure)
		}
	}
	return all
}

// Gaps returns the functions of a package that were not fully followed.
func Gaps(r *record.Record) (gaps []Gap) {
	for _, gap := range r.Gaps.Get() {
		gaps = append(gaps, Gap{gap.At.Position, gap.At.Func, gap.Bounds.String()})
	}
	return gaps
}

// A judgedEdge is an edge with the verdict on it.
type judgedEdge struct {
	*record.Edge
	inverted, inCycle bool
}

// edges returns those of the named packages, and those that only the join has.
func (j *join) edges() (edges []judgedEdge) {
	layers := []*record.Layer{j.Layer}
	for r := range j.roots() {
		layers = append(layers, r.Layers()...)
	}
	inverted, cyclic := map[edgeID]bool{}, map[[2]record.Node]bool{}
	for _, l := range layers {
		for _, inversion := range j.inversions(l) {
			if !inversion.Assumes.Likely() {
				continue
			}
			inverted[idOf(inversion.Edge)] = true
			for _, back := range inversion.Back {
				cyclic[[2]record.Node{back.From.Node, back.To.Node}] = true
			}
		}
	}
	for _, l := range layers {
		for _, e := range l.Edges.Get() {
			edges = append(edges, judgedEdge{e, inverted[idOf(e)], inverted[idOf(e)] || cyclic[[2]record.Node{e.From.Node, e.To.Node}]})
		}
	}
	return edges
}

// Edges returns the order graph, sorted.
func (p *Program) Edges() (public []Edge) {
	edges := p.join.edges()
	slices.SortStableFunc(edges, func(a, b judgedEdge) int {
		return cmp.Or(a.From.Class.Compare(b.From.Class), a.To.Class.Compare(b.To.Class), a.To.Trace.Compare(b.To.Trace))
	})
	for _, e := range edges {
		public = append(public, Edge{
			From: classOf(e.From.Class), To: classOf(e.To.Class),
			FromShared: e.From.Mode == summary.Read, ToShared: e.To.Mode == summary.Read,
			Held: chainOf(e.From.Trace), Taken: chainOf(e.To.Trace),
			InOrder: e.Ordered, Implied: e.Implied, InCycle: e.inCycle, Inverted: e.inverted, timing: timingOf(e.Edge),
		})
	}
	return public
}
