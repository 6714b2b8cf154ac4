package lockhttp

import "github.com/lockgraph/lockgraph/runtime/graph"

// From makes a handler serve the snapshots of source instead of the program's.
func From(source func() graph.Snapshot) Option {
	return func(h *handler) { h.snapshot = source }
}
