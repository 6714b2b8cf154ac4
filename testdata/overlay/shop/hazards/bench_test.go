package hazards

import (
	"sync"
	"sync/atomic"
	"testing"
)

// BenchmarkBare does the atomic operations of an untracked lock, so that a run
// under lockgraph test has a baseline of its own.
func BenchmarkBare(b *testing.B) {
	var state atomic.Int32
	for range b.N {
		state.CompareAndSwap(0, 1)
		state.Add(-1)
	}
}

func BenchmarkMutex(b *testing.B) {
	var mu sync.Mutex
	for range b.N {
		mu.Lock()
		mu.Unlock()
	}
}

func BenchmarkNested(b *testing.B) {
	parent, child := new(node), new(node)
	for range b.N {
		descend(parent, child)
	}
}

func BenchmarkNestedNew(b *testing.B) {
	parent := new(node)
	for range b.N {
		descend(parent, new(node))
	}
}

func BenchmarkHandOffNew(b *testing.B) {
	locked, done := make(chan *sync.Mutex, 64), make(chan struct{})
	go func() {
		defer close(done)
		for mu := range locked {
			mu.Unlock()
		}
	}()
	for range b.N {
		mu := new(sync.Mutex)
		mu.Lock()
		locked <- mu
	}
	close(locked)
	<-done
}
