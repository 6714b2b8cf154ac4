//go:build !purego

package here

import (
	"github.com/petermattis/goid"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

// ID returns the runtime's number for the calling goroutine.
func ID() int64 {
	if id := QuickID(); id != 0 {
		return id
	}
	return sys.OwnHeader().ID
}

// QuickID is [ID] in a form that inlines. It returns zero where it cannot tell.
func QuickID() int64 { return goid.Get() & trusted }

// trusted has every bit set if goid works. That package reads the runtime's
// private memory at an offset that a new Go release may move.
var trusted = func() int64 {
	agrees := make(chan bool)
	// The main goroutine's number, 1, could match another field by chance.
	go func() { agrees <- goid.Get() == sys.OwnHeader().ID }()
	if <-agrees && goid.Get() == sys.OwnHeader().ID {
		return -1
	}
	return 0
}()
