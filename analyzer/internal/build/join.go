package build

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/link"
	"github.com/lockgraph/lockgraph/analyzer/internal/program"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/wire"
)

// Join returns the layer of a package that imports all the roots, and has no code
// of its own. It holds what no one of them could see: the calls that one makes
// under a lock, into callbacks that another stores.
//
// Commands and tests stay out, though what they import does not. Each is a
// program of its own, and has been analyzed with all that it can run.
func Join(roots []*record.Record, limits bound.Limits) *record.Layer {
	var below []record.Basis
	for _, r := range roots {
		below = append(below, record.Basis{Layer: r.Top().Shareable()})
	}
	joint := record.NewLayer(&record.Record{Code: newFacts()}, false, &record.Facts{}, below)
	links := link.Link(program.New(joint, known.Library{}, limits), nil)
	joint.Edges, joint.Observed = wire.Of(links.Edges), wire.Of(record.Observed{Relocks: links.Relocks})
	return joint
}
