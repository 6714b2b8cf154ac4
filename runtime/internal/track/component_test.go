package track

import (
	"math/rand/v2"
	"testing"
)

// Two locks are in one component exactly if each leads to the other.
func TestComponentsAgainstTheClosure(t *testing.T) {
	const locks = 40
	for seed := range uint64(150) {
		o, random := new(orderGraph), rand.New(rand.NewPCG(seed, 0))
		var vertices [locks]*vertex
		var leads [locks]uint64
		for i := range vertices {
			vertices[i], leads[i] = o.vertex(&node{id: uint64(i + 1)}), 1<<i
		}
		connect := func(from, to int, grouped bool) {
			if e := o.insert(&edge{from: vertices[from], to: vertices[to], grouped: grouped}); e != nil {
				o.updateComponents(e)
			}
			for i := range leads {
				if leads[i]>>from&1 != 0 {
					leads[i] |= leads[to]
				}
			}
		}
		for step := range 3 * locks {
			from, to, grouped := random.IntN(locks), random.IntN(locks), seed%3 == 0 && random.IntN(20) == 0
			if connect(from, to, grouped); grouped {
				connect(to, from, true)
			}
			for i := range locks * locks {
				a, b := i/locks, i%locks
				if want := leads[a]>>b&(leads[b]>>a)&1 != 0; (vertices[a].root() == vertices[b].root()) != want {
					t.Fatalf("seed %d, step %d: for locks %d and %d, want %t", seed, step, a, b, want)
				}
			}
		}
	}
}
