//go:build lockgraph_off

package lock

import (
	"runtime"
	"sync"
	"unsafe"
	"weak"
)

// names maps a lock's address to its *label. Without tracking a lock has no room
// for a name, yet InOrder must take locks in the same order in every build.
var names sync.Map

type label struct {
	// of tells the lock from a later one at the same address.
	of   weak.Pointer[core]
	name string
}

func (c *core) setName(name string) {
	address, l := uintptr(unsafe.Pointer(c)), &label{weak.Make(c), name}
	names.Store(address, l)
	runtime.AddCleanup(c, func(l *label) { names.CompareAndDelete(address, l) }, l)
}

func (c *core) name() string {
	found, _ := names.Load(uintptr(unsafe.Pointer(c)))
	if l, ok := found.(*label); ok && l.of.Value() == c {
		return l.name
	}
	return ""
}
