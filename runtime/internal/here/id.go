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
	if works := func() bool { return goid.Get() == sys.OwnHeader().ID }; works() && agreesElsewhere(works) {
		return -1
	}
	return 0
}()

// agreesElsewhere repeats a check on a new goroutine. The main goroutine's
// number, 1, could match another field by chance.
func agreesElsewhere(check func() bool) bool {
	agrees := make(chan bool)
	go func() { agrees <- check() }()
	return <-agrees
}
