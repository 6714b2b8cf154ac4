package analyzer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/order"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A precedence is a pair of classes, the outer first.
type precedence [2]ident.Class

func (p precedence) compare(q precedence) int { return cmp.Or(p[0].Compare(q[0]), p[1].Compare(q[1])) }

// orders writes the prevailing order as declarations, each in the package whose
// code follows it.
func (j *join) orders(edges []placedEdge) (orders []Order) {
	agreed := j.consistent(edges)
	pairs, files := map[string][]precedence{}, map[string]string{}
	for i := range edges {
		e := &edges[i]
		if p := (precedence{e.From.Class, e.To.Class}); e.pkg != "" && follows(e) && agreed[p] {
			pairs[e.pkg] = append(pairs[e.pkg], p)
			files[e.pkg] = betterFile(files[e.pkg], e)
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(pairs)) {
		orders = append(orders, Order{Package: pkg, File: files[pkg], Lines: j.lines(pkg, reduced(pairs[pkg]))})
	}
	return orders
}

func follows(e *placedEdge) bool {
	return !e.Blamed && !e.Ordered && !e.Implied && !inTest(e.To.Trace.Site) && e.From.Mode.Mutex() && e.To.Mode.Mutex()
}

func betterFile(file string, e *placedEdge) string {
	for site := range e.To.Trace.Sites() {
		if name := site.Position.Filename; site.Pkg == e.pkg {
			return min(cmp.Or(file, name), name)
		}
	}
	return file
}

// consistent picks pairs that can all be declared. Code can follow both orders
// of a pair and be right, as under a third lock; the commoner one is kept.
func (j *join) consistent(edges []placedEdge) map[precedence]bool {
	count, declared := map[precedence]int{}, order.Declared{}
	for i := range edges {
		if follows(&edges[i]) {
			count[precedence{edges[i].From.Class, edges[i].To.Class}]++
		}
	}
	for _, u := range j.units {
		for _, o := range u.Orders {
			declared.Add(o)
		}
	}
	agreed := map[precedence]bool{}
	for _, p := range slices.SortedFunc(maps.Keys(count), func(p, q precedence) int { return cmp.Or(count[q]-count[p], p.compare(q)) }) {
		agreed[p] = len(declared.Add(summary.Order{Before: p[0], After: p[1]})) == 0
	}
	for i := range edges {
		if e := &edges[i]; e.Blamed && e.From.Class == e.To.Class {
			delete(agreed, precedence{e.From.Class, e.To.Class}) // declaring it would hide the finding
		}
	}
	return agreed
}

// reduced leaves out the pairs that follow from the others.
func reduced(pairs []precedence) []precedence {
	slices.SortFunc(pairs, precedence.compare)
	pairs = slices.Compact(pairs)
	var all order.Declared
	for _, p := range pairs {
		all.Add(summary.Order{Before: p[0], After: p[1]})
	}
	return slices.DeleteFunc(slices.Clone(pairs), func(p precedence) bool {
		return slices.ContainsFunc(pairs, func(q precedence) bool {
			return q[0] == p[0] && q[1] != p[1] && q[1] != q[0] && p[0] != p[1] && all.Allows(q[1], p[1])
		})
	})
}

// lines strings the pairs into chains, from the outermost locks inward.
func (j *join) lines(pkg string, pairs []precedence) (lines []string) {
	for len(pairs) > 0 {
		var chain []ident.Class
		chain, pairs = takeChain(pairs)
		names := make([]string, len(chain))
		for i, class := range chain {
			names[i] = declarable(class, pkg, j.units)
		}
		lines = append(lines, "//lockgraph:order "+strings.Join(names, " < "))
	}
	return lines
}

func takeChain(pairs []precedence) (chain []ident.Class, rest []precedence) {
	const maxChain = 5 // keeps a line readable
	at := slices.IndexFunc(pairs, func(p precedence) bool {
		return !slices.ContainsFunc(pairs, func(q precedence) bool { return q[1] == p[0] && q != p })
	})
	at = max(at, 0)
	for chain = []ident.Class{pairs[at][0]}; at >= 0 && len(chain) < maxChain; {
		last := pairs[at]
		chain, pairs = append(chain, last[1]), slices.Delete(pairs, at, at+1)
		at = slices.IndexFunc(pairs, func(p precedence) bool { return p[0] == last[1] && p[0] != p[1] && last[0] != last[1] })
	}
	return chain, pairs
}
