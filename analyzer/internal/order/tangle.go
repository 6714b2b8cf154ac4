package order

import "github.com/lockgraph/lockgraph/analyzer/internal/summary"

// tangles numbers the strongly connected components of the graph that the arcs
// form. Two nodes lie on a common cycle only if they get the same number.
func tangles(arcs []*arc) map[summary.Node]int {
	forward, backward := map[summary.Node][]summary.Node{}, map[summary.Node][]summary.Node{}
	for _, a := range arcs {
		forward[a.from] = append(forward[a.from], a.to)
		backward[a.to] = append(backward[a.to], a.from)
	}
	var finished []summary.Node
	seen := map[summary.Node]int{}
	for _, a := range arcs {
		flood(forward, a.from, seen, 1, func(n summary.Node) { finished = append(finished, n) })
	}
	numbers := map[summary.Node]int{}
	for i := len(finished) - 1; i >= 0; i-- {
		flood(backward, finished[i], numbers, i+1, func(summary.Node) {})
	}
	return numbers
}

// flood gives mark to every unmarked node that n leads to, and calls done for
// each in postorder.
func flood(next map[summary.Node][]summary.Node, n summary.Node, marks map[summary.Node]int, mark int, done func(summary.Node)) {
	if marks[n] != 0 {
		return
	}
	marks[n] = mark
	for _, m := range next[n] {
		flood(next, m, marks, mark, done)
	}
	done(n)
}
