package graph_test

import (
	"fmt"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func ExampleSnapshot_Deadlocks() {
	const fire, water = 1, 2
	at := func(line int) graph.Stack { return graph.Stack{{File: "kiln.go", Line: line}} }
	s := graph.Snapshot{
		Locks: []graph.Lock{{ID: fire, Name: "fire"}, {ID: water, Name: "water"}},
		Goroutines: []graph.Goroutine{
			{ID: 7, Holds: []graph.Hold{{Lock: water, Stack: at(10)}}, Wait: &graph.Wait{Lock: fire, Stack: at(11)}},
			{ID: 8, Holds: []graph.Hold{{Lock: fire, Stack: at(20)}}, Wait: &graph.Wait{Lock: water, Stack: at(21)}},
			{ID: 9, Wait: &graph.Wait{Lock: water, Stack: at(10)}},
		},
	}
	for _, report := range s.Deadlocks() {
		fmt.Println(report)
	}
	// Output:
	// lockgraph: deadlock: 2 goroutines wait for each other on fire and water
	//     goroutine 7
	//         holds water, taken at kiln.go:10
	//         waits for fire, held by goroutine 8, at kiln.go:11
	//     goroutine 8
	//         holds fire, taken at kiln.go:20
	//         waits for water, held by goroutine 7, at kiln.go:21
	//     and 1 goroutine waits behind these
}
