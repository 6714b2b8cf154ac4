package graph_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

func TestPartitionAgreesWithRelabelling(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 2)), graph.Partition[int]{}
	var leaders [200]int
	for i := range leaders {
		leaders[i] = i
	}
	for range 300 {
		a, b, asked := random.IntN(len(leaders)), random.IntN(len(leaders)), random.IntN(len(leaders))
		p.Union(a, b)
		kept, lost := leaders[a], leaders[b]
		for i := range leaders {
			if leaders[i] == lost {
				leaders[i] = kept
			}
		}
		if got := p.Find(asked); got != leaders[asked] {
			t.Fatalf("the leader of %d is %d, want %d", asked, got, leaders[asked])
		}
	}
}
