package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/directive"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A precedence is a pair of classes, the outer first.
type precedence [2]ident.Class

func (p precedence) compare(q precedence) int { return cmp.Or(p[0].Compare(q[0]), p[1].Compare(q[1])) }

func (p precedence) order() record.Order { return record.Order{Before: p[0], After: p[1]} }

// A nesting is one place that follows a precedence.
type nesting struct {
	precedence
	pkg, file string
	test      bool // it needs a test file, whose locks other files cannot name
	wanted    bool // worth a declaration
}

// orders writes the prevailing order as declarations, each in the package whose
// code follows it. Those that only tests need come apart, for a test file.
func (j *join) orders(edges []placedEdge) (orders []Order) {
	nestings := append(j.nestings(edges), j.reportedNestings()...)
	agreed := j.consistent(nestings, edges)
	wanted := map[string][]nesting{}
	for _, n := range nestings {
		if _, judged := agreed[n.precedence]; n.wanted && judged {
			wanted[n.pkg] = append(wanted[n.pkg], n)
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(wanted)) {
		var declared order.Declared
		for _, test := range []bool{false, true} {
			group := slices.DeleteFunc(slices.Clone(wanted[pkg]), func(n nesting) bool {
				return n.test != test || declared.Allows(n.precedence[0], n.precedence[1])
			})
			if len(group) > 0 {
				orders = append(orders, Order{Package: pkg, File: busiestFile(group), Lines: j.lines(pkg, group, agreed, &declared)})
			}
		}
	}
	return orders
}

// nestings returns the edges that no finding blames. Those that involve a
// dependency's lock are not wanted: its next release may rename it.
func (j *join) nestings(edges []placedEdge) (nestings []nesting) {
	for i := range edges {
		e := &edges[i]
		if e.inverted || e.Ordered || e.Implied || !e.Assumes.Likely() || !e.From.Mode.Mutex() || !e.To.Mode.Mutex() {
			continue
		}
		n := newNesting(precedence{e.From.Class, e.To.Class}, e.pkg, chainOf(e.To.Trace), chainOf(e.From.Trace))
		if at := e.To.Trace.Site; at.Pkg == e.pkg && j.mine(at) {
			n.wanted = j.homes[e.From.Class.Pkg] != nil && j.homes[e.To.Class.Pkg] != nil
		}
		nestings = append(nestings, n)
	}
	return nestings
}

// reportedNestings returns those of the unordered findings, which are wanted
// whoever owns the locks. Some have no edge: two locks taken in the order of a
// key, for one.
func (j *join) reportedNestings() (nestings []nesting) {
	for _, f := range j.program.Findings {
		if f.Check == directive.Unordered && f.Certainty == Likely && len(f.Locks) == 2 {
			n := newNesting(precedence{f.Locks[0].ident(), f.Locks[1].ident()}, f.Package, f.Sides[1].Steps, f.Sides[0].Steps)
			n.wanted = true
			nestings = append(nestings, n)
		}
	}
	return nestings
}

func newNesting(p precedence, pkg string, taken, held Chain) nesting {
	n := nesting{precedence: p, pkg: pkg, file: taken[0].Position.Filename}
	for _, step := range slices.Concat(taken, held) {
		if name := step.Position.Filename; summary.IsTestFile(name) {
			n.file, n.test = name, true
			break
		}
	}
	return n
}

// busiestFile returns the file with the most nestings.
func busiestFile(nestings []nesting) string {
	count := map[string]int{}
	for _, n := range nestings {
		count[n.file]++
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(count)), func(a, b string) int { return count[a] - count[b] })
}

// consistent says which pairs can be declared together. Code can follow both
// orders of a pair and be right, as under a third lock; the commoner one is
// kept, and tests yield to other code. A pair that only a cycle follows is left
// out, and so is a class whose declaration would hide its cycle.
func (j *join) consistent(nestings []nesting, edges []placedEdge) map[precedence]bool {
	count, untested, blamed := map[precedence]int{}, map[precedence]int{}, map[precedence]bool{}
	for i := range edges {
		if e := &edges[i]; e.inverted {
			blamed[precedence{e.From.Class, e.To.Class}] = true
		}
	}
	for _, n := range nestings {
		if !blamed[n.precedence] {
			count[n.precedence]++
			if !n.test {
				untested[n.precedence]++
			}
		}
	}
	declared := order.Declarations(j.Layer)
	for r := range j.roots() {
		for _, o := range slices.Concat(r.Own().Orders, r.Top().Orders) {
			declared.Add(o)
		}
	}
	agreed := map[precedence]bool{}
	for _, p := range slices.SortedFunc(maps.Keys(count), func(p, q precedence) int {
		return cmp.Or(untested[q]-untested[p], count[q]-count[p], p.compare(q))
	}) {
		agreed[p] = len(declared.Add(p.order())) == 0
	}
	return agreed
}

// lines declares the agreed pairs of a group, and adds them to declared. It
// names the others in plain comments.
func (j *join) lines(pkg string, group []nesting, agreed map[precedence]bool, declared *order.Declared) (lines []string) {
	var pairs, against []precedence
	for _, n := range group {
		if agreed[n.precedence] {
			pairs = append(pairs, n.precedence)
		} else {
			against = append(against, n.precedence)
		}
	}
	for _, p := range distinctPairs(against) {
		lines = append(lines, fmt.Sprintf("// %s is also taken before %s, against this order.", p[0].In(pkg), p[1].In(pkg)))
	}
	for pairs = reduced(distinctPairs(pairs), declared); len(pairs) > 0; {
		var chain []ident.Class
		chain, pairs = takeChain(pairs)
		names := make([]string, len(chain))
		for i, class := range chain {
			names[i] = j.homes[pkg].Top().Declarable(class, pkg)
		}
		lines = append(lines, "//lockgraph:order "+strings.Join(names, " < "))
	}
	return lines
}

func distinctPairs(pairs []precedence) []precedence {
	slices.SortFunc(pairs, precedence.compare)
	return slices.Compact(pairs)
}

// reduced adds pairs to all, and returns those that do not follow from others.
func reduced(pairs []precedence, all *order.Declared) []precedence {
	for _, p := range pairs {
		all.Add(p.order())
	}
	return slices.DeleteFunc(slices.Clone(pairs), func(p precedence) bool {
		return slices.ContainsFunc(pairs, func(q precedence) bool {
			return q[0] == p[0] && q[1] != p[1] && q[1] != q[0] && p[0] != p[1] && all.Allows(q[1], p[1])
		})
	})
}

// takeChain strings some of the pairs into a chain, from the outermost lock inward.
func takeChain(pairs []precedence) (chain []ident.Class, rest []precedence) {
	const perLine = 5 // keeps a line readable
	at := slices.IndexFunc(pairs, func(p precedence) bool {
		return !slices.ContainsFunc(pairs, func(q precedence) bool { return q[1] == p[0] && q != p })
	})
	at = max(at, 0)
	for chain = []ident.Class{pairs[at][0]}; at >= 0 && len(chain) < perLine; {
		last := pairs[at]
		chain, pairs = append(chain, last[1]), slices.Delete(pairs, at, at+1)
		at = slices.IndexFunc(pairs, func(p precedence) bool { return p[0] == last[1] && p[0] != p[1] && last[0] != last[1] })
	}
	return chain, pairs
}
