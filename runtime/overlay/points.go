package overlay

// This file adds the scheduling points, which only lockgraph provoke pays for.

import (
	"fmt"
	"go/token"

	"github.com/lockgraph/lockgraph/runtime/internal/schedule"
)

var pointRecipes = map[string]recipe{
	"runtime/chan.go":   pointsInChannels,
	"runtime/select.go": pointsInSelect,
	"sync/mutex.go":     func(p *patch) { p.point("*Mutex", "Lock", schedule.Lock) },
	"sync/rwmutex.go": func(p *patch) {
		p.point("*RWMutex", "Lock", schedule.Lock)
		p.point("*RWMutex", "RLock", schedule.RLock)
	},
	"sync/waitgroup.go": func(p *patch) {
		p.prepend(p.method("*WaitGroup", "Add"), fmt.Sprintf("if delta < 0 { lockgraphPoint(%d, %%[1]s) } else { lockgraphPoint(%d, %%[1]s) }", schedule.Done, schedule.Add))
		p.point("*WaitGroup", "Wait", schedule.Wait)
	},
	"sync/cond.go": func(p *patch) {
		p.point("*Cond", "Wait", schedule.Wait)
		p.point("*Cond", "Signal", schedule.Signal)
		p.point("*Cond", "Broadcast", schedule.Broadcast)
	},
}

func (p *patch) point(recv, method string, op schedule.Op) {
	p.prepend(p.method(recv, method), fmt.Sprintf("lockgraphPoint(%d, %%s)", op))
}

// pointsInChannels patches the functions that compiled code calls. A select with
// one case and a default is among them.
func pointsInChannels(p *patch) {
	for name, op := range map[string]schedule.Op{
		"chansend1": schedule.Send, "selectnbsend": schedule.Send, "closechan": schedule.Close,
		"chanrecv1": schedule.Receive, "chanrecv2": schedule.Receive, "selectnbrecv": schedule.Receive,
	} {
		if f := p.function("", name); f != nil {
			p.insert(f.Body.Lbrace+1, fmt.Sprintf(" lockgraphChanPoint(%d, c, sys.GetCallerPC());", op))
		}
	}
}

func pointsInSelect(p *patch) {
	f := p.function("", "selectgo")
	p.afterAssigning(f, token.DEFINE, "scases", fmt.Sprintf("prefer := lockgraphSelectPoint(%d, scases, nsends, sys.GetCallerPC())", schedule.Select))
	p.afterAssigning(f, token.ASSIGN, "pollorder", "lockgraphPrefer(pollorder, prefer)")
}
