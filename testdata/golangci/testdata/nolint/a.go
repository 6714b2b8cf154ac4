package m

import "sync"

var a, b sync.Mutex

func Reported() {
	a.Lock()
	a.Lock()
}

func Silenced() {
	a.Lock()
	a.Lock() //nolint:lockgraph // it waits for a signal
}

// The pair is reported once, here, unless the setting is strict.
func First() {
	a.Lock()
	inner()
	a.Unlock()
}

// Second nests the same pair.
func Second() {
	a.Lock()
	inner()
	a.Unlock()
}

func inner() {
	b.Lock()
	defer b.Unlock()
}
