package peers

import (
	"sync"
	"testing"

	linkdata "github.com/linkdata/deadlock"
	sashas "github.com/sasha-s/go-deadlock"

	"github.com/lockgraph/lockgraph/runtime/lock"
)

// A comparison is one benchmark. The loops of sync and lockgraph call their
// locks directly, as programs do, because an interface would add the same cost
// to both and flatter the ratio. Beside the other detectors' cost it is nothing.
type comparison struct {
	sync, lockgraph func(*testing.B)
	// peer is nil where the other detectors are left out.
	peer func(*testing.B, kit)
}

// A kit makes another detector's locks.
type kit struct{ mutex, readSide func() sync.Locker }

// readSide stands in for RLocker, which in sasha-s bypasses the detector.
type readSide struct {
	rw interface {
		RLock()
		RUnlock()
	}
}

func (r readSide) Lock()   { r.rw.RLock() }
func (r readSide) Unlock() { r.rw.RUnlock() }

// measure runs one implementation's column of a benchmark.
func measure(b *testing.B, impl string, f func(*testing.B)) {
	b.Run("impl="+impl, func(b *testing.B) {
		b.ReportAllocs()
		f(b)
	})
}

func (c comparison) run(b *testing.B) {
	measure(b, "sync", c.sync)
	measure(b, "lockgraph", c.lockgraph)
	if c.peer == nil {
		return
	}
	measure(b, "sasha-s", func(b *testing.B) {
		c.peer(b, kit{func() sync.Locker { return new(sashas.Mutex) }, func() sync.Locker { return readSide{new(sashas.RWMutex)} }})
	})
	measure(b, "linkdata", func(b *testing.B) {
		c.peer(b, kit{
			func() sync.Locker { return new(linkdata.DeadlockMutex) },
			func() sync.Locker { return readSide{new(linkdata.DeadlockRWMutex)} },
		})
	})
}

func loop(b *testing.B, m sync.Locker) {
	for range b.N {
		m.Lock()
		m.Unlock()
	}
}

var uncontended = comparison{
	sync: func(b *testing.B) {
		var m sync.Mutex
		for range b.N {
			m.Lock()
			m.Unlock()
		}
	},
	lockgraph: func(b *testing.B) {
		var m lock.Mutex
		for range b.N {
			m.Lock()
			m.Unlock()
		}
	},
}

func BenchmarkMutex(b *testing.B) {
	c := uncontended
	c.peer = func(b *testing.B, k kit) { loop(b, k.mutex()) }
	c.run(b)
}

func BenchmarkRLock(b *testing.B) {
	comparison{
		sync: func(b *testing.B) {
			var m sync.RWMutex
			for range b.N {
				m.RLock()
				m.RUnlock()
			}
		},
		lockgraph: func(b *testing.B) {
			var m lock.RWMutex
			for range b.N {
				m.RLock()
				m.RUnlock()
			}
		},
		peer: func(b *testing.B, k kit) { loop(b, k.readSide()) },
	}.run(b)
}

func BenchmarkWriteLock(b *testing.B) {
	comparison{
		sync: func(b *testing.B) {
			var m sync.RWMutex
			for range b.N {
				m.Lock()
				m.Unlock()
			}
		},
		lockgraph: func(b *testing.B) {
			var m lock.RWMutex
			for range b.N {
				m.Lock()
				m.Unlock()
			}
		},
	}.run(b)
}

func syncPair(b *testing.B) {
	var outer, inner sync.Mutex
	for range b.N {
		outer.Lock()
		inner.Lock()
		inner.Unlock()
		outer.Unlock()
	}
}

var nested = comparison{
	sync: syncPair,
	lockgraph: func(b *testing.B) {
		defer lock.Configure(lock.LearnOrder(true))()
		var outer, inner lock.Mutex
		for range b.N {
			outer.Lock()
			inner.Lock()
			inner.Unlock()
			outer.Unlock()
		}
	},
	peer: func(b *testing.B, k kit) {
		outer, inner := k.mutex(), k.mutex()
		for range b.N {
			outer.Lock()
			inner.Lock()
			inner.Unlock()
			outer.Unlock()
		}
	},
}

func BenchmarkNested(b *testing.B) { nested.run(b) }

// BenchmarkNestedDeep nests where the stack fills every frame that is recorded.
func BenchmarkNestedDeep(b *testing.B) {
	comparison{sync: deep(nested.sync, 20), lockgraph: deep(nested.lockgraph, 20)}.run(b)
}

func deep(f func(*testing.B), frames int) func(*testing.B) {
	if frames == 0 {
		return f
	}
	inner := deep(f, frames-1)
	return func(b *testing.B) { inner(b) }
}

// BenchmarkNestedNew nests a new lock each time, so the order graph must learn an
// edge, and later forget it.
func BenchmarkNestedNew(b *testing.B) {
	nest := func(b *testing.B, fresh func() sync.Locker) {
		outer := fresh()
		for range b.N {
			inner := fresh()
			outer.Lock()
			inner.Lock()
			inner.Unlock()
			outer.Unlock()
		}
	}
	comparison{
		sync: func(b *testing.B) { nest(b, func() sync.Locker { return new(sync.Mutex) }) },
		lockgraph: func(b *testing.B) {
			defer lock.Configure(lock.LearnOrder(true))()
			nest(b, func() sync.Locker { return new(lock.Mutex) })
		},
	}.run(b)
}

func BenchmarkInOrder(b *testing.B) {
	comparison{
		sync: syncPair,
		lockgraph: func(b *testing.B) {
			var x, y lock.Mutex
			for range b.N {
				lock.InOrder(&x, &y)()
			}
		},
	}.run(b)
}

// spaced keeps a lock off the cache lines of its neighbours.
type spaced[T any] struct {
	_    [128]byte
	lock T
	_    [128]byte
}

// parallel has each of the benchmark's goroutines take the shared lock or its own.
func parallel(shared bool, perProcessor int) comparison {
	return comparison{
		sync: func(b *testing.B) {
			pick := picker(b, shared, perProcessor, func() *sync.Mutex { return &new(spaced[sync.Mutex]).lock })
			b.RunParallel(func(pb *testing.PB) {
				for m := pick(); pb.Next(); m.Unlock() {
					m.Lock()
				}
			})
		},
		lockgraph: func(b *testing.B) {
			pick := picker(b, shared, perProcessor, func() *lock.Mutex { return &new(spaced[lock.Mutex]).lock })
			b.RunParallel(func(pb *testing.PB) {
				for m := pick(); pb.Next(); m.Unlock() {
					m.Lock()
				}
			})
		},
		peer: func(b *testing.B, k kit) {
			pick := picker(b, shared, perProcessor, k.mutex)
			b.RunParallel(func(pb *testing.PB) {
				for m := pick(); pb.Next(); m.Unlock() {
					m.Lock()
				}
			})
		},
	}
}

func picker[T any](b *testing.B, shared bool, perProcessor int, fresh func() T) func() T {
	b.SetParallelism(perProcessor)
	if shared {
		return sync.OnceValue(fresh)
	}
	return fresh
}

func BenchmarkContended(b *testing.B) { parallel(true, 1).run(b) }

func BenchmarkContendedByMany(b *testing.B) { parallel(true, 32).run(b) }

func BenchmarkSeparate(b *testing.B) { parallel(false, 1).run(b) }

// BenchmarkAmid10000Held has the measured goroutine itself hold the others.
func BenchmarkAmid10000Held(b *testing.B) {
	comparison{
		sync: uncontended.sync,
		lockgraph: func(b *testing.B) {
			held := make([]lock.Mutex, 10_000)
			for i := range held {
				held[i].Lock()
				defer held[i].Unlock()
			}
			b.ResetTimer()
			uncontended.lockgraph(b)
			b.StopTimer()
		},
	}.run(b)
}

func BenchmarkAmid100000Goroutines(b *testing.B) {
	defer crowd(100_000)()
	uncontended.run(b)
}

// BenchmarkTurnsOf100000Goroutines passes a baton round a ring of goroutines,
// each of which takes the lock in its turn. So their records are never in the
// processor's cache, and an operation includes a switch of goroutines.
func BenchmarkTurnsOf100000Goroutines(b *testing.B) {
	batons := make([]chan sync.Locker, 100_000)
	for i := range batons {
		batons[i] = make(chan sync.Locker, 1)
	}
	left, home := 0, make(chan struct{})
	for i, baton := range batons {
		defer close(baton)
		go func() {
			for m := range baton {
				m.Lock()
				left--
				m.Unlock()
				if left > 0 {
					batons[(i+1)%len(batons)] <- m
				} else {
					home <- struct{}{}
				}
			}
		}()
	}
	pass := func(m sync.Locker, turns int) {
		left = turns
		batons[0] <- m
		<-home
	}
	pass(new(lock.Mutex), len(batons))
	comparison{
		sync:      func(b *testing.B) { pass(new(sync.Mutex), b.N) },
		lockgraph: func(b *testing.B) { pass(new(lock.Mutex), b.N) },
	}.run(b)
}

// crowd parks n goroutines that each hold a lock.
func crowd(n int) (dismiss func()) {
	var ready, gone sync.WaitGroup
	leave := make(chan struct{})
	ready.Add(n)
	for range n {
		gone.Go(func() {
			var m lock.Mutex
			m.Lock()
			defer m.Unlock()
			ready.Done()
			<-leave
		})
	}
	ready.Wait()
	return func() {
		close(leave)
		gone.Wait()
	}
}

// BenchmarkNewGoroutine starts a goroutine to take a lock that is new too.
func BenchmarkNewGoroutine(b *testing.B) {
	spawn := func(f func()) func(*testing.B) {
		return func(b *testing.B) {
			var wg sync.WaitGroup
			for range b.N {
				wg.Go(f)
				wg.Wait()
			}
		}
	}
	comparison{
		sync:      spawn(func() { m := new(sync.Mutex); m.Lock(); m.Unlock() }),
		lockgraph: spawn(func() { m := new(lock.Mutex); m.Lock(); m.Unlock() }),
	}.run(b)
}
