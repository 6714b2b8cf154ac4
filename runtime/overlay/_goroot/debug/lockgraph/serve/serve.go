// Package serve is package lockgraph with the debug endpoint. It is apart so that the
// tracker does not have to wait for net/http to be initialised.
package serve

import (
	"debug/lockgraph"
	"debug/lockgraph/graph"
	"debug/lockgraph/internal/page"
	"debug/lockgraph/internal/settings"
	"runtime"
	_ "unsafe" // for go:linkname
)

// serves gives seam.HostServes its value, at link time.
//
//go:linkname serves lockgraph/v2.hostServes
var serves = true

func init() {
	if address := settings.FromEnv().HTTP; address != "" {
		lockgraph.Agent.OfferSnapshots(func(source func(bool) graph.Snapshot) { page.Serve(address, source, runtime.LockgraphGoUnseen) })
	}
}
