package order

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer"
	"github.com/lockgraph/lockgraph/cmd/internal/cli"
)

const directive = "//lockgraph:order "

// declarations returns nothing but Go comments, so any part can be pasted. It has
// a group for each package, and another for its tests.
func declarations(env *cli.Env, orders []analyzer.Order) string {
	var groups []string
	for len(orders) > 0 {
		n := 1
		for n < len(orders) && orders[n].Package == orders[0].Package && orders[n].Test == orders[0].Test {
			n++
		}
		groups = append(groups, fmt.Sprintf("// The lock order of %s, for %s:\n//\n%s\n",
			orders[0].Package, env.Rel(busiestFile(orders[:n])), strings.Join(chains(orders[:n]), "\n")))
		orders = orders[n:]
	}
	return strings.Join(groups, "\n")
}

func busiestFile(orders []analyzer.Order) string {
	count := map[string]int{}
	for _, o := range orders {
		count[o.Nesting.Filename]++
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(count)), func(a, b string) int { return count[a] - count[b] })
}

// A pair is the names of two locks, the outer first.
type pair = [2]string

// chains returns directives that declare the orders.
func chains(orders []analyzer.Order) (lines []string) {
	var pairs []pair
	for _, o := range orders {
		pairs = append(pairs, o.Names)
	}
	for len(pairs) > 0 {
		var chain []string
		chain, pairs = takeChain(pairs)
		lines = append(lines, directive+strings.Join(chain, " < "))
	}
	return lines
}

// takeChain strings some of the pairs into a chain, from the outermost lock inward.
func takeChain(pairs []pair) (chain []string, rest []pair) {
	const perLine = 5 // keeps a line readable
	inner := map[string]bool{}
	for _, p := range pairs {
		inner[p[1]] = inner[p[1]] || p[0] != p[1]
	}
	at := max(0, slices.IndexFunc(pairs, func(p pair) bool { return !inner[p[0]] }))
	for chain = []string{pairs[at][0]}; at >= 0 && len(chain) < perLine; {
		last := pairs[at]
		chain, pairs = append(chain, last[1]), slices.Delete(pairs, at, at+1)
		at = slices.IndexFunc(pairs, func(p pair) bool { return p[0] == last[1] && p[0] != p[1] && last[0] != last[1] })
	}
	return chain, pairs
}
