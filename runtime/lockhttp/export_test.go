package lockhttp

import (
	"io"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/page"
)

// LogTo makes a handler write its link to w instead of standard error.
func LogTo(w io.Writer) Option {
	return func(c *config) { c.guard = page.LocalWithKey(w) }
}

// From makes a handler serve the snapshots of source instead of the program's.
func From(source func() graph.Snapshot) Option {
	return func(c *config) { c.source = func(bool) graph.Snapshot { return source() } }
}
