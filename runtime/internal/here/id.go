//go:build !purego

package here

import (
	"github.com/petermattis/goid"

	"github.com/lockgraph/lockgraph/runtime/internal/sys"
)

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
