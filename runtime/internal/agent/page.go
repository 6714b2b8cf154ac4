package agent

import (
	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/seam"
)

// OfferSnapshots gives the debug endpoint its source, now or as soon as the program's own
// tracker has been initialised.
func (a *Agent) OfferSnapshots(serve func(source func(survey bool) graph.Snapshot)) {
	if a.tracker == nil {
		seam.Host = func(t *seam.Tracker) {
			a.Start(t)
			a.OfferSnapshots(serve)
		}
		return
	}
	a.tracker.TimeHolds()
	serve(func(survey bool) graph.Snapshot { return a.decode(a.tracker.Look(survey)) })
}
