package lockhttp

import (
	"io"

	"github.com/lockgraph/lockgraph/runtime/graph"
)

// LogTo makes a handler write its link to w instead of standard error.
func LogTo(w io.Writer) Option {
	return func(h *handler) { h.guard.(*keyGuard).log = w }
}

// From makes a handler serve the snapshots of source instead of the program's.
func From(source func() graph.Snapshot) Option {
	return func(h *handler) { h.snapshot = source }
}

// PassFor returns the cookie of a browser that has shown key.
var PassFor = passFor
