// Package bell hangs once in a long while: if the bell rings just after a
// listener has looked at the flag, and just before it listens.
package bell

import "sync/atomic"

// A Bell tells one listener that the firing is over.
type Bell struct {
	rung  atomic.Bool
	sound chan struct{}
}

// New returns a bell that has not rung.
func New() *Bell { return &Bell{sound: make(chan struct{})} }

// Ring wakes the listener, if there is one.
func (b *Bell) Ring() {
	b.rung.Store(true)
	select {
	case b.sound <- struct{}{}:
	default:
	}
}

// Listen returns once the bell has rung.
func (b *Bell) Listen() {
	if !b.rung.Load() {
		<-b.sound
	}
}
