package order

import "github.com/lockgraph/lockgraph/analyzer/internal/record"

// components numbers the strongly connected components of the graph that the arcs
// form. Two nodes lie on a common cycle only if they get the same number.
func components(arcs []*arc) map[record.Node]int {
	forward, backward := map[record.Node][]record.Node{}, map[record.Node][]record.Node{}
	for _, a := range arcs {
		forward[a.from] = append(forward[a.from], a.to)
		backward[a.to] = append(backward[a.to], a.from)
	}
	var finished []record.Node
	seen := map[record.Node]int{}
	for _, a := range arcs {
		flood(forward, a.from, seen, 1, func(n record.Node) { finished = append(finished, n) })
	}
	numbers := map[record.Node]int{}
	for i := len(finished) - 1; i >= 0; i-- {
		flood(backward, finished[i], numbers, i+1, func(record.Node) {})
	}
	return numbers
}

// flood gives mark to every unmarked node that n leads to, and calls done for
// each in postorder.
func flood(next map[record.Node][]record.Node, n record.Node, marks map[record.Node]int, mark int, done func(record.Node)) {
	if marks[n] != 0 {
		return
	}
	marks[n] = mark
	for _, m := range next[n] {
		flood(next, m, marks, mark, done)
	}
	done(n)
}
