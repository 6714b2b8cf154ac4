package hazards

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// The wait looks like a self-deadlock until it ends.
func TestSlowHandOff(t *testing.T) {
	var turn sync.Mutex
	turn.Lock()
	time.AfterFunc(time.Second, turn.Unlock)
	turn.Lock()
	turn.Unlock()
}

func TestSlowHolder(t *testing.T) {
	var oven sync.Mutex
	var baker sync.WaitGroup
	oven.Lock()
	baker.Go(func() {
		oven.Lock()
		oven.Unlock()
	})
	time.Sleep(time.Second)
	oven.Unlock()
	baker.Wait()
}

type pair struct {
	outer sync.RWMutex
	inner sync.Mutex
}

func TestCleanUsedLocksEqualFreshOnes(t *testing.T) {
	used, fresh := new(pair), new(pair)
	used.outer.Lock()
	used.inner.Lock()
	used.inner.Unlock()
	used.outer.Unlock()
	if *used != *fresh || !reflect.DeepEqual(used, fresh) || !reflect.ValueOf(used).Elem().IsZero() {
		t.Error("used locks differ from fresh ones")
	}
	if got, want := fmt.Sprint(used), fmt.Sprint(fresh); got != want {
		t.Errorf("used locks print as %s, fresh ones as %s", got, want)
	}
}

func TestCleanCopiesAreOtherLocks(t *testing.T) {
	p := new(pair)
	p.outer.Lock()
	p.inner.Lock()
	p.inner.Unlock()
	p.outer.Unlock()

	q := new(pair)
	reflect.ValueOf(q).Elem().Set(reflect.ValueOf(p).Elem())
	q.inner.Lock()
	q.outer.Lock()
	q.outer.Unlock()
	q.inner.Unlock()
}

func TestCleanBackOff(t *testing.T) {
	p := new(pair)
	p.outer.Lock()
	p.inner.Lock()
	p.inner.Unlock()
	p.outer.Unlock()

	p.inner.Lock()
	defer p.inner.Unlock()
	if !p.outer.TryLock() {
		t.Fatal("TryLock failed on a free lock")
	}
	p.outer.Unlock()
}

func TestCleanFork(t *testing.T) {
	if out, err := exec.Command(os.Args[0], "-test.run=^$").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestCleanLockingAllocatesNothing(t *testing.T) {
	mu := new(sync.Mutex)
	if n := testing.AllocsPerRun(100, func() { mu.Lock(); mu.Unlock() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

var today = time.Now().Round(0)

func TestBubbleAtTodaysDate(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		time.Sleep(time.Until(today))
		var turn sync.RWMutex
		var writer sync.WaitGroup
		turn.RLock()
		writer.Go(func() { turn.Lock(); turn.Unlock() })
		for turn.TryRLock() {
			turn.RUnlock()
			runtime.Gosched()
		}
		turn.RUnlock()
		writer.Wait()
	})
}
