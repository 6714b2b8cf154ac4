package graph_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func TestWaitsBeyondLocks(t *testing.T) {
	const a, b, group, open, left = 1, 2, 3, 4, 5
	locks := []graph.Lock{
		{ID: a, Kind: graph.Signal}, {ID: b, Kind: graph.Signal}, {ID: group, Kind: graph.WaitGroup},
		{ID: open, Kind: graph.Signal, Open: true}, {ID: left, Kind: graph.Mutex, Abandoned: true},
	}
	type ids = []graph.LockID
	// Each goroutine, numbered from 1, is what it waits for and what it would signal.
	for name, test := range map[string]struct {
		goroutines [][2]ids
		want       []string
	}{
		"nobody signals":           {[][2]ids{{{a}}}, []string{"stuck [1]"}},
		"somebody can":             {[][2]ids{{{a}}, {nil, {a}}}, nil},
		"one of two can":           {[][2]ids{{{a}}, {nil, {a}}, {{b}, {a}}}, []string{"stuck [3]"}},
		"behind a stuck one":       {[][2]ids{{{a}}, {{b}, {a}}}, []string{"stuck [1 2]"}},
		"one case can end":         {[][2]ids{{{a, b}}, {nil, {b}}}, nil},
		"one case is open":         {[][2]ids{{{a, open}}}, nil},
		"no case can end":          {[][2]ids{{{a, b}}}, []string{"stuck [1]"}},
		"a ring by a second case":  {[][2]ids{{{left, a}, {b}}, {{b}, {a}}}, []string{"deadlock [1 2]"}},
		"one worker of two stuck":  {[][2]ids{{{group}}, {nil, {group}}, {{a}, {group}}}, []string{"stuck [1 3]"}},
		"every worker can move":    {[][2]ids{{{group}}, {nil, {group}}}, nil},
		"a worker needs the owner": {[][2]ids{{{group}, {a}}, {nil, {group}}, {{a}, {group}}}, []string{"deadlock [1 3]"}},
		"a lock was left locked":   {[][2]ids{{{left}, {a}}, {{a}}}, []string{"stuck [1 2]"}},
	} {
		s := graph.Snapshot{Locks: locks}
		for i, spec := range test.goroutines {
			g := graph.Goroutine{ID: graph.GoroutineID(i + 1)}
			if spec[0] != nil {
				g.Wait = &graph.Wait{Lock: spec[0][0], Or: spec[0][1:]}
			}
			for _, lock := range spec[1] {
				g.Holds = append(g.Holds, graph.Hold{Lock: lock})
			}
			s.Goroutines = append(s.Goroutines, g)
		}
		var got []string
		for _, r := range s.Hangs() {
			got = append(got, fmt.Sprint(r.Kind, " ", r.Stuck))
			if _, holds := r.Waiters[len(r.Waiters)-1].Holding(r.Waiters[0].Wait.Lock); r.Kind == graph.Deadlock && !holds {
				t.Errorf("%s: the ring does not go through the first case:\n%s", name, r)
			}
		}
		if !slices.Equal(got, test.want) || len(s.Verdict().Deadlocks) != len(got) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
