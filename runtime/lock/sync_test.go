package lock_test

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/lockgraph/lockgraph/runtime/internal/track"
	"github.com/lockgraph/lockgraph/runtime/lock"
)

func TestEveryMethodOfSync(t *testing.T) {
	for theirs, ours := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[*sync.Mutex]():   reflect.TypeFor[*lock.Mutex](),
		reflect.TypeFor[*sync.RWMutex](): reflect.TypeFor[*lock.RWMutex](),
	} {
		for want := range theirs.Methods() {
			got := reflect.Zero(ours).MethodByName(want.Name)
			if !got.IsValid() || got.Type() != reflect.Zero(theirs).Method(want.Index).Type() {
				t.Errorf("%v lacks %s", ours, want.Name)
			}
		}
	}
}

func TestSizes(t *testing.T) {
	want := uintptr(8)
	if track.Enabled {
		want += 2 * unsafe.Sizeof(uintptr(0))
	}
	if m, rw := unsafe.Sizeof(lock.Mutex{}), unsafe.Sizeof(lock.RWMutex{}); m != want || rw != want {
		t.Errorf("the sizes are %d and %d, want %d", m, rw, want)
	}
}

func TestVetFlagsCopies(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
	out, _ := exec.Command("go", "vet", "-copylocks", "./testdata/copied").CombinedOutput()
	if strings.Count(string(out), "passes lock by value") != 2 {
		t.Errorf("want two findings, got:\n%s", out)
	}
}

func TestUsedLockEqualsFreshOne(t *testing.T) {
	defer lock.Configure(lock.LearnOrder(true))()
	type both struct {
		m  lock.Mutex
		rw lock.RWMutex
	}
	used, fresh := new(both), new(both)
	used.m.SetName("m")
	nest(&used.m, &used.rw)
	nest(used.rw.RLocker())
	if !reflect.DeepEqual(used, fresh) || !reflect.ValueOf(used).Elem().IsZero() || fmt.Sprint(used) != fmt.Sprint(fresh) {
		t.Errorf("released locks are %v, and fresh ones %v", used, fresh)
	}
}

func TestTry(t *testing.T) {
	var m lock.Mutex
	var rw lock.RWMutex
	got := []bool{m.TryLock(), m.TryLock(), rw.TryRLock(), rw.TryRLock(), rw.TryLock()}
	m.Unlock()
	rw.RUnlock()
	rw.RUnlock()
	got = append(got, rw.TryLock(), rw.TryLock(), rw.TryRLock())
	rw.Unlock()
	if want := []bool{true, false, true, true, false, true, false, false}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCond(t *testing.T) {
	if track.Enabled {
		learn(t)
	}
	var rw lock.RWMutex
	changed, readable, turn := sync.NewCond(&rw), sync.NewCond(rw.RLocker()), 0
	var wg sync.WaitGroup
	for player := range 2 {
		wg.Go(func() {
			for range 100 {
				for rw.Lock(); turn%2 != player; {
					changed.Wait()
				}
				turn++
				rw.Unlock()
				changed.Broadcast()
				readable.Broadcast()
			}
		})
	}
	for rw.RLock(); turn < 200; {
		readable.Wait()
	}
	rw.AssertRHeld()
	rw.RUnlock()
	wg.Wait()
}

func TestWaiterDoesNotStarve(t *testing.T) {
	var m lock.Mutex
	var served atomic.Bool
	m.Lock()
	waiter := start(func() { m.Lock(); served.Store(true); m.Unlock() })
	for deadline := time.Now().Add(patience); !served.Load(); m.Lock() {
		if time.Now().After(deadline) {
			t.Fatal("the waiter starved")
		}
		time.Sleep(100 * time.Microsecond)
		m.Unlock()
	}
	m.Unlock()
	receive(t, waiter)
}

func TestAssertHeld(t *testing.T) {
	m, rw := mutex("m"), rwmutex("rw")
	passes := func(f func()) bool { return panicOf(f) == "" }
	check := func(when string, want ...bool) {
		if got := []bool{passes(m.AssertHeld), passes(rw.AssertHeld), passes(rw.AssertRHeld)}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	check("free", false, false, false)
	rw.RLock()
	check("reading", false, false, true)
	rw.RUnlock()
	defer lock.InOrder(m, rw)()
	check("writing", true, true, true)
	<-start(func() {
		check("held by another", !track.Enabled, !track.Enabled, !track.Enabled)
		m.AllowHandoff()
		check("handed off", true, !track.Enabled, !track.Enabled)
	})
	if got := panicOf(mutex("idle").AssertHeld); got != "lock: AssertHeld: this goroutine does not hold idle" {
		t.Errorf("the panic is %q", got)
	}
}
