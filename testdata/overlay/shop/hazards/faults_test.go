package hazards

import (
	"log"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCycle(t *testing.T) { invert() }

func TestCycleInBubble(t *testing.T) { synctest.Test(t, func(*testing.T) { invert() }) }

func BenchmarkCycle(b *testing.B) {
	for b.Loop() {
		invert()
	}
}

func FuzzCycle(f *testing.F) {
	f.Fuzz(func(_ *testing.T, n byte) {
		if n > 0 {
			invert()
		}
	})
}

// Nothing orders the two writes, unless the tracker's own bookkeeping does.
func TestDataRace(t *testing.T) {
	pots := 0
	nest := func(p *pair) {
		p.outer.Lock()
		p.inner.Lock()
		p.inner.Unlock()
		p.outer.Unlock()
	}
	go func() {
		pots++
		nest(new(pair))
	}()
	time.Sleep(200 * time.Millisecond)
	nest(new(pair))
	pots++
	time.Sleep(200 * time.Millisecond)
}

func TestReread(t *testing.T) {
	var catalog sync.RWMutex
	catalog.Lock()
	catalog.Unlock()
	catalog.RLock()
	defer catalog.RUnlock()
	catalog.RLocker().Lock()
	defer catalog.RUnlock()
}

// A relay passes its first message on to another logger.
type relay struct{ to *log.Logger }

func (r *relay) Write(message []byte) (int, error) {
	if to := r.to; to != nil {
		r.to = nil
		to.Print("relayed")
	}
	return len(message), nil
}

// Both locks are the standard library's, but the order is the test's doing.
func TestCycleOfLoggers(t *testing.T) {
	var first, second relay
	a, b := log.New(&first, "", 0), log.New(&second, "", 0)
	first.to = b
	a.Print("there")
	second.to = a
	b.Print("and back")
}

type account struct{ mu sync.Mutex }

func transfer(from, to *account, both *sync.WaitGroup) {
	from.mu.Lock()
	defer from.mu.Unlock()
	both.Done()
	both.Wait()
	to.mu.Lock()
	defer to.mu.Unlock()
}

func TestDeadlock(t *testing.T) {
	var a, b account
	var both sync.WaitGroup
	both.Add(2)
	go transfer(&a, &b, &both)
	transfer(&b, &a, &both)
}

func TestDeadlockInBubble(t *testing.T) { synctest.Test(t, TestDeadlock) }

func TestOnceAgain(t *testing.T) {
	var setup sync.Once
	setup.Do(func() {
		setup.Do(func() {})
	})
}

func TestOnceValueAgain(t *testing.T) {
	var price func() int
	price = sync.OnceValue(func() int { return price() })
	price()
}

// The test passes, but leaves a goroutine deadlocked.
func TestDeadlockLeftBehind(t *testing.T) {
	var gate sync.RWMutex
	go func() {
		gate.RLock()
		gate.Lock()
	}()
	for gate.TryRLock() {
		gate.RUnlock()
	}
}

func TestDeadlockThenPanic(t *testing.T) {
	TestDeadlockLeftBehind(t)
	time.Sleep(time.Second)
	panic("out of patience")
}

func TestStuckOnChannel(t *testing.T) {
	var queue sync.Mutex
	taken := make(chan struct{})
	go func() {
		queue.Lock()
		close(taken)
		select {}
	}()
	<-taken
	queue.Lock()
}

func TestStuckOnWaitGroup(t *testing.T) {
	var workers sync.WaitGroup
	workers.Add(1)
	workers.Wait()
}
