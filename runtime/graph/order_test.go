package graph_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func edge(from, to graph.LockID, gates ...graph.LockID) graph.Edge {
	line := 100*int(from) + 10*int(to)
	return graph.Edge{From: from, To: to, FromStack: at(line), ToStack: at(line + 1), Gates: gates}
}

func reading(e graph.Edge) graph.Edge {
	e.FromMode, e.ToMode = graph.Shared, graph.Shared
	return e
}

func inOrder(e graph.Edge) graph.Edge {
	e.InOrder = true
	return e
}

func TestCycles(t *testing.T) {
	written := []graph.Lock{{ID: 1, Written: true}, {ID: 2, Written: true}}
	for name, c := range map[string]struct {
		locks []graph.Lock
		edges []graph.Edge
		want  []int // the length of each cycle
	}{
		"one order":          {nil, []graph.Edge{edge(1, 2), edge(2, 3), edge(1, 3)}, nil},
		"inversion":          {nil, []graph.Edge{edge(1, 2), edge(2, 1)}, []int{2}},
		"three":              {nil, []graph.Edge{edge(1, 2), edge(2, 3), edge(3, 1)}, []int{3}},
		"within a class":     {nil, []graph.Edge{edge(1, 1)}, nil},
		"gate":               {nil, []graph.Edge{edge(1, 2, 9), edge(2, 1, 9)}, nil},
		"different gates":    {nil, []graph.Edge{edge(1, 2, 8), edge(2, 1, 9)}, []int{2}},
		"way round the gate": {nil, []graph.Edge{edge(1, 2, 9), edge(2, 1, 9), edge(2, 3), edge(3, 1)}, []int{3}},
		"readers":            {nil, []graph.Edge{reading(edge(1, 2)), reading(edge(2, 1))}, nil},
		"one writer":         {written[:1], []graph.Edge{reading(edge(1, 2)), reading(edge(2, 1))}, nil},
		"two writers":        {written, []graph.Edge{reading(edge(1, 2)), reading(edge(2, 1))}, []int{2}},
		"InOrder":            {nil, []graph.Edge{inOrder(edge(1, 2)), inOrder(edge(2, 1))}, nil},
		"InOrder, by hand":   {nil, []graph.Edge{inOrder(edge(1, 2)), inOrder(edge(2, 1)), edge(1, 2)}, []int{2}},
	} {
		reports, complete := graph.Snapshot{Locks: c.locks, Edges: c.edges}.Cycles()
		var got []int
		for _, r := range reports {
			got = append(got, len(r.Edges))
		}
		if !slices.Equal(got, c.want) || !complete {
			t.Errorf("%s: got cycles of %v (complete: %t), want %v", name, got, complete, c.want)
		}
	}
}

// transfers is the same inversion between many pairs of unnamed instances.
func transfers(pairs graph.LockID) (s graph.Snapshot) {
	for i := range pairs {
		there, back := edge(1, 2), edge(2, 1)
		there.From, there.To, back.From, back.To = 2*i+1, 2*i+2, 2*i+2, 2*i+1
		s.Edges = append(s.Edges, there, back)
	}
	return s
}

func TestInstancesMergeByCallSite(t *testing.T) {
	s := transfers(500)
	cycles, _ := s.Cycles()
	var got string
	for _, n := range s.Nestings(cycles) {
		got += fmt.Sprintf("%d>%d+%d %t, ", n.From, n.To, n.More, n.OnCycle)
	}
	if want := "1>2+0 true, 2>1+0 true, 3>4+498 false, 4>3+498 false, "; len(cycles) != 1 || got != want {
		t.Errorf("got %d cycles and %q, want 1 and %q", len(cycles), got, want)
	}
}

// canDeadlock restates the rule for a closed chain of edges.
func canDeadlock(cycle []graph.Edge, locks graph.LockIndex) bool {
	for i, e := range cycle {
		next := cycle[(i+1)%len(cycle)]
		if e.To != next.From || e.ToMode == graph.Shared && next.FromMode == graph.Shared && !locks[e.To].Written {
			return false
		}
		for _, other := range cycle[:i] {
			if other.From == e.From || len(e.Gates) > 0 && slices.Equal(e.Gates, other.Gates) {
				return false
			}
		}
	}
	return len(cycle) > 1 && slices.ContainsFunc(cycle, func(e graph.Edge) bool { return !e.InOrder })
}

// shortest tries every chain, and returns the length of the shortest that can deadlock.
func shortest(chain, edges []graph.Edge, locks graph.LockIndex) (length int) {
	if canDeadlock(chain, locks) {
		return len(chain)
	}
	for _, e := range edges {
		if e.From == chain[len(chain)-1].To && len(chain) < len(locks) {
			if n := shortest(append(slices.Clip(chain), e), edges, locks); n > 0 && (length == 0 || n < length) {
				length = n
			}
		}
	}
	return length
}

func randomOrder(random *rand.Rand) (locks []graph.Lock, edges []graph.Edge) {
	const n = 5
	for id := range graph.LockID(n) {
		locks = append(locks, graph.Lock{ID: id, Written: random.IntN(3) == 0})
	}
	modes := []graph.Mode{graph.Exclusive, graph.Shared}
	gates := [][]graph.LockID{nil, nil, {8}, {9}}
	for range 4 + random.IntN(8) {
		edges = append(edges, graph.Edge{
			From: graph.LockID(random.IntN(n)), To: graph.LockID(random.IntN(n)),
			FromMode: modes[random.IntN(2)], ToMode: modes[random.IntN(2)],
			Gates: gates[random.IntN(4)], InOrder: random.IntN(4) == 0,
		})
	}
	return locks, edges
}

func TestCycleMatchesExhaustiveSearch(t *testing.T) {
	random, found := rand.New(rand.NewPCG(3, 4)), 0
	for range 3000 {
		locks, edges := randomOrder(random)
		order, index := graph.NewOrder(locks, edges), graph.Index(locks)
		for _, e := range edges {
			got, want := order.Cycle(e), shortest([]graph.Edge{e}, edges, index)
			if len(got) != want || got != nil && !canDeadlock(got, index) {
				t.Fatalf("from %+v: got %+v, want a cycle of %d in %+v", e, got, want, edges)
			}
			found += min(want, 1)
		}
	}
	if found < 1000 {
		t.Errorf("only %d edges were on a cycle", found)
	}
}

func TestHopelessTangleIsGivenUp(t *testing.T) {
	// Every way back to lock 0 shares a gate with every way out, and nothing else is closed.
	var s graph.Snapshot
	const n = 300
	for from := graph.LockID(1); from < n; from++ {
		s.Edges = append(s.Edges, edge(0, from, n), edge(from, 0, n))
		for to := from + 1; to < n; to++ {
			s.Edges = append(s.Edges, graph.Edge{From: from, To: to})
		}
	}
	if reports, complete := s.Cycles(); complete || len(reports) > 0 {
		t.Errorf("got %d cycles (complete: %t), want none and incomplete", len(reports), complete)
	}
}

func TestSiteIsTheCallThatMakesTheEdge(t *testing.T) {
	in := func(function string, line int) graph.Frame {
		return graph.Frame{Func: function, File: "kiln.go", Line: line}
	}
	for name, e := range map[string]graph.Edge{
		"direct":       {FromStack: graph.Stack{in("f", 1), in("main", 9)}, ToStack: graph.Stack{in("f", 2), in("main", 9)}},
		"in a callee":  {FromStack: graph.Stack{in("f", 1)}, ToStack: graph.Stack{in("get", 7), in("f", 2)}},
		"by a wrapper": {FromStack: graph.Stack{in("lock", 5), in("f", 1)}, ToStack: graph.Stack{in("lock", 5), in("f", 2)}},
		"in a loop":    {FromStack: graph.Stack{in("f", 2)}, ToStack: graph.Stack{in("f", 2)}},
	} {
		if got := e.Site(); got != in("f", 2) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
