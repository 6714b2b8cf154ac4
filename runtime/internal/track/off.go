//go:build lockgraph_off

package track

// Enabled is false when the build tag lockgraph_off compiles tracking out.
const Enabled = false

// A Lock is the tracker's part of a lock: nothing, in this build.
type Lock struct{}

func (*Lock) anchor() *anchor { return nil }

func (*Lock) setAnchor(*anchor) {}
