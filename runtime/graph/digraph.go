package graph

import "slices"

// A digraph lists the successors of each of its nodes, which are numbered from 0.
type digraph [][]int

// cyclic returns the strongly connected components that contain a cycle, in
// the subgraph of the given nodes. It is Tarjan's algorithm, linear in the
// size of that subgraph.
func (d digraph) cyclic(nodes []int) [][]int {
	t := tarjan{graph: d, low: make(map[int]int, len(nodes))}
	for _, n := range nodes {
		t.low[n] = unvisited
	}
	for _, n := range nodes {
		if t.low[n] == unvisited {
			t.visit(n)
		}
	}
	return t.found
}

const unvisited = -1

type tarjan struct {
	graph digraph
	// low is the lowest place on the stack that a node reaches. Nodes outside
	// the subgraph, and those whose component is complete, are absent.
	low   map[int]int
	stack []int
	found [][]int
}

func (t *tarjan) visit(n int) {
	place, loops := len(t.stack), false
	t.low[n] = place
	t.stack = append(t.stack, n)
	for _, next := range t.graph[n] {
		if t.low[next] == unvisited {
			t.visit(next)
		}
		if low, open := t.low[next]; open {
			t.low[n], loops = min(t.low[n], low), true
		}
	}
	if t.low[n] == place {
		t.pop(place, loops)
	}
}

func (t *tarjan) pop(place int, loops bool) {
	component := t.stack[place:]
	for _, n := range component {
		delete(t.low, n)
	}
	if loops {
		t.found = append(t.found, append([]int(nil), component...))
	}
	t.stack = t.stack[:place]
}

// shortestCycle returns a shortest cycle from start through the given nodes,
// beginning with start, or nil if there is none.
func (d digraph) shortestCycle(start int, nodes []int) []int {
	from := make(map[int]int, len(nodes))
	for _, n := range nodes {
		from[n] = unvisited
	}
	for queue := []int{start}; len(queue) > 0 && from[start] == unvisited; queue = queue[1:] {
		for _, next := range d[queue[0]] {
			if from[next] == unvisited {
				from[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	if from[start] == unvisited {
		return nil
	}
	var cycle []int
	for n := from[start]; n != start; n = from[n] {
		cycle = append(cycle, n)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}

// reversed returns the graph with every edge turned round.
func (d digraph) reversed() digraph {
	back := make(digraph, len(d))
	for n, successors := range d {
		for _, next := range successors {
			back[next] = append(back[next], n)
		}
	}
	return back
}

// nodes returns every node.
func (d digraph) nodes() []int {
	all := make([]int, len(d))
	for n := range all {
		all[n] = n
	}
	return all
}
