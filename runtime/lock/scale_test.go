package lock_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

// BenchmarkTransfers learns the order of twenty transfers for each account, which
// lock the payer first, or else the lower number.
func BenchmarkTransfers(b *testing.B) {
	defer lock.Configure(lock.LearnOrder(true), lock.ReportTo(func(graph.Report) {}))()
	for _, ordered := range []bool{false, true} {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("ordered=%t/accounts=%d", ordered, n), func(b *testing.B) {
				for b.Loop() {
					forget()
					transfers(n, ordered)
				}
			})
		}
	}
}

func transfers(n int, ordered bool) {
	accounts, random := make([]lock.Mutex, n), rand.New(rand.NewPCG(1, 1))
	for range 20 * n {
		from, to := random.IntN(n), random.IntN(n)
		if ordered {
			from, to = min(from, to), max(from, to)
		}
		if from != to {
			nest(&accounts[from], &accounts[to])
		}
	}
}
