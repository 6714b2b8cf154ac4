package track

import (
	"sync"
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

// spareOnces serves the goroutines that have no record.
var spareOnces = sync.Pool{New: func() any { return new(Once) }}

// NewOnce returns a Once. The record may be nil.
func (g *Goroutine) NewOnce() Once {
	if sys.Race { // Sharing a counter would order its users in the detector's eyes.
		return Once{used: new(atomic.Uint64)}
	}
	if g != nil {
		return g.once.next()
	}
	latest := spareOnces.Get().(*Once)
	o := latest.next()
	spareOnces.Put(latest)
	return o
}

// next replaces o with a new one, which has the same counter if o has been used.
func (o *Once) next() Once {
	if o.used == nil || o.used.Load() == o.serial {
		*o = Once{used: new(atomic.Uint64)}
	} else {
		o.serial++
	}
	return *o
}

// Use reports whether this is the first use.
func (o Once) Use() bool { return o.used.CompareAndSwap(o.serial, o.serial+1) }
