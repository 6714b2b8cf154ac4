package hazards

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"testing"
	"unsafe"
)

// Libraries pad their structs like this, which does not compile if a lock grows.
var (
	_ [8]byte  = [unsafe.Sizeof(sync.Mutex{})]byte{}
	_ [24]byte = [unsafe.Sizeof(sync.RWMutex{})]byte{}
)

func TestCleanShape(t *testing.T) {
	var rw sync.RWMutex
	if got, want := fmt.Sprint(&rw), "&{{{} {0 0}} 0 0 {{} 0} {{} 0}}"; got != want {
		t.Errorf("a lock prints as %s, want %s", got, want)
	}
	rw.Lock()
	defer rw.Unlock()
	if reflect.ValueOf(&rw).Elem().FieldByName("w").FieldByName("mu").FieldByName("state").Int()&1 == 0 {
		t.Error("reflection does not see that it is locked")
	}
}

type node struct {
	name string
	mu   sync.Mutex
}

func descend(parent, child *node) {
	parent.mu.Lock()
	child.mu.Lock()
	child.mu.Unlock()
	parent.mu.Unlock()
}

func TestCleanRecycledLocksStartAfresh(t *testing.T) {
	pool := sync.Pool{New: func() any { return new(node) }}
	for range 100 {
		parent, child := pool.Get().(*node), pool.Get().(*node)
		descend(parent, child)
		pool.Put(child)
		pool.Put(parent)
	}
}

func TestCleanReusedAddressesStartAfresh(t *testing.T) {
	for round := range 10 {
		for range 500 {
			pair := new([2]node)
			descend(&pair[round%2], &pair[1-round%2])
		}
		runtime.GC()
	}
}

func TestCleanZeroedLockStartsAfresh(t *testing.T) {
	first, second := new(node), new(node)
	descend(first, second)
	*second = node{name: "again"}
	descend(second, first)
}
