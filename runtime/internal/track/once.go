package track

import (
	"sync/atomic"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// A Once is a value that can be used up once, by any goroutine and through any
// copy. InOrder needs one for each call, and it is here so that a goroutine's
// record can spare it an allocation.
type Once struct {
	used   *atomic.Uint64
	serial uint64
}

// NewOnce returns a Once. The record may be nil.
//
//go:norace
func (g *Goroutine) NewOnce() Once {
	// Sharing a counter would order its users in the race detector's eyes.
	if g == nil || sys.Race {
		return Once{used: new(atomic.Uint64)}
	}
	if g.once.used == nil || g.once.used.Load() == g.once.serial {
		g.once = Once{used: new(atomic.Uint64)}
	} else {
		g.once.serial++
	}
	return g.once
}

// Use reports whether this is the first use.
func (o Once) Use() bool { return o.used.CompareAndSwap(o.serial, o.serial+1) }
